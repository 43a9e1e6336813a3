//! What `ladcfr` adds to `dcfr`, which concerns a whole decision rather than each action alone.

/// With zeros it changes nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Shaping {
    pub damping: f64,
    pub boost: f64,
    pub lookahead: f64,
}

impl Shaping {
    /// What a decision takes in of this iteration's regrets, given those that it has `stored`. This and
    /// [`Self::gain`] are for the reference engine.
    pub(crate) fn shape(&self, stored: &[f64], new: &[f64]) -> Vec<f64> {
        let (held, rising) = (positive_sum(stored), positive_sum(new));
        let weight =
            if rising > 0.0 { (held + rising) / (held + rising + self.damping * rising) } else { 1.0 };
        new.iter().map(|&new| weight * (new + self.boost * new.max(0.0))).collect()
    }

    /// What a decision adds to its value, once it has `stored` the regrets that it will play from.
    pub(crate) fn gain(&self, stored: &[f64], new: &[f64]) -> f64 {
        let total = positive_sum(stored);
        let gain: f64 = stored.iter().zip(new).map(|(stored, new)| stored.max(0.0) * new).sum();
        if total > 0.0 { self.lookahead * gain / total } else { 0.0 }
    }

    /// The fields, in order.
    pub(crate) fn numbers(&self) -> [f64; 3] {
        [self.damping, self.boost, self.lookahead]
    }
}

fn positive_sum(regrets: &[f64]) -> f64 {
    regrets.iter().map(|regret| regret.max(0.0)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    #[test]
    fn shaping_follows_its_formula() {
        let shaping = Shaping { damping: 4.0, boost: 0.25, lookahead: 0.5 };
        // The weight is (3 + 1) / (3 + 1 + 4).
        assert_eq!(shaping.shape(&[3.0, -5.0], &[-2.0, 1.0]), [-1.0, 0.625]);
        assert_eq!(shaping.gain(&[3.0, 1.0, -7.0], &[2.0, -2.0, 9.0]), 0.5);
        assert_eq!(shaping.gain(&[-3.0, 0.0], &[2.0, -2.0]), 0.0);
        assert_eq!(Rule::DCFR.shaping(1.0).shape(&[3.0, -5.0], &[-2.0, 1.0]), [-2.0, 1.0]);
        assert_eq!(Rule::LADCFR.shaping(600.0).numbers(), [0.6, 0.05, 0.6]);
    }
}
