//! Malmuth and Harville's model of a tournament, for two players whose chips change and a field whose chips do not.
//!
//! The model gives first place to each player in proportion to the chips, and then each later place in the same way among the
//! rest. That is the order of a race in which a player's time is exponential, with the chips for its rate. So a player with `a`
//! chips, against an opponent with `b`, is worth
//!
//! ```text
//! ∫ a e^(-at) (e^(-bt) ahead(t) + (1 - e^(-bt)) behind(t)) dt
//! ```
//!
//! `ahead(t)` is the mean prize of one who arrives at the time `t` before the opponent, and `behind(t)` that of one who arrives after.
//! They depend on the field alone, and are found once. Over the logarithm of the time the integrand is smooth and dies out at
//! both ends, so the trapezoid rule converges exponentially: with the steps here its error is under the rounding of `f64`.

/// What is less likely than this is left out: of the times, and of the numbers of players who have arrived.
const NEGLIGIBLE: f64 = 1e-18;
/// No valid tournament takes as many steps.
const MOST_STEPS: usize = 20_000;

#[derive(Debug)]
pub(super) struct Field {
    /// The prize of the last place, which everybody has already.
    least_prize: f64,
    /// The distance between the logarithms of the times.
    step: f64,
    moments: Vec<Moment>,
}

/// The prizes count from the least one.
#[derive(Debug)]
struct Moment {
    time: f64,
    ahead: f64,
    behind: f64,
}

impl Field {
    /// `others` has the chips of the field, and the two players have `chips` between them.
    pub(super) fn new(payouts: &[f64], others: &[f64], chips: f64) -> Self {
        let players = others.len() + 2;
        let prize = |place: usize| payouts.get(place).copied().unwrap_or(0.0);
        let least_prize = prize(players - 1);
        let prizes: Vec<f64> = (0..players).map(|place| prize(place) - least_prize).collect();

        // By the last time, either the player has arrived or everybody else has.
        let first = libm::log(NEGLIGIBLE / (chips + others.iter().sum::<f64>()));
        let last = libm::log(-libm::log(NEGLIGIBLE) / others.iter().copied().fold(chips / 2.0, f64::min));
        // The more players there are, the more sharply a place follows from a time.
        let step = 0.5 / libm::sqrt(players as f64 + 8.0);
        let steps = (((last - first) / step) as usize).min(MOST_STEPS);
        let moment = |index: usize| {
            let time = libm::exp(first + index as f64 * step);
            let (fewest, chances) = arrivals(others, time);
            let mean_prize =
                |more: usize| chances.iter().zip(&prizes[fewest + more..]).map(|(p, prize)| p * prize).sum();
            Moment { time, ahead: mean_prize(0), behind: mean_prize(1) }
        };
        Self { least_prize, step, moments: (0..=steps + 1).map(moment).collect() }
    }

    /// Returns a player's share of the prizes. One with no chips takes the last place.
    pub(super) fn value(&self, own: f64, opponents: f64) -> f64 {
        let integrand = |&Moment { time, ahead, behind }: &Moment| {
            own * time * libm::exp(-own * time) * (behind + libm::exp(-opponents * time) * (ahead - behind))
        };
        self.least_prize + self.step * self.moments.iter().map(integrand).sum::<f64>()
    }
}

/// Returns the fewest players of a field who may have arrived by a time, and the probabilities of that number and the next ones.
fn arrivals(others: &[f64], time: f64) -> (usize, Vec<f64>) {
    let mut fewest = 0;
    let mut chances = vec![1.0];
    for chips in others {
        let arrived = -libm::expm1(-chips * time);
        let mut one_fewer = 0.0;
        chances.push(0.0);
        for chance in &mut chances {
            (*chance, one_fewer) = (*chance + arrived * (one_fewer - *chance), *chance);
        }
        while chances.pop_if(|chance| *chance < NEGLIGIBLE).is_some() {}
        let unlikely = chances.iter().take_while(|&&chance| chance < NEGLIGIBLE).count();
        chances.drain(..unlikely);
        fewest += unlikely;
    }
    (fewest, chances)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The model as it is defined. Stacks of one size are a group, so that a large field has few states.
    fn place_by_place(payouts: &[f64], own: f64, groups: &[(f64, usize)]) -> f64 {
        let mut states = std::collections::BTreeMap::from([(
            groups.iter().map(|&(_, count)| count).collect::<Vec<_>>(),
            1.0,
        )]);
        let mut value = 0.0;
        for prize in payouts {
            for (left, chance) in std::mem::take(&mut states) {
                let chips = |group: usize| groups[group].0 * left[group] as f64;
                let total = own + (0..groups.len()).map(chips).sum::<f64>();
                value += prize * chance * own / total;
                for group in (0..groups.len()).filter(|&group| left[group] > 0) {
                    let mut next = left.clone();
                    next[group] -= 1;
                    *states.entry(next).or_insert(0.0) += chance * chips(group) / total;
                }
            }
        }
        value
    }

    #[test]
    fn a_final_table_is_exact_whatever_its_stacks() {
        let mut random = fastrand::Rng::with_seed(1);
        for players in (2..=10).cycle().take(90) {
            let stacks: Vec<f64> = (0..players).map(|_| 1e9_f64.powf(random.f64())).collect();
            let mut payouts: Vec<f64> = (0..random.usize(1..12)).map(|_| random.f64()).collect();
            payouts.sort_by(|a, b| b.total_cmp(a));
            let groups: Vec<_> = stacks[1..].iter().map(|&chips| (chips, 1)).collect();
            let got = Field::new(&payouts, &stacks[2..], stacks[0] + stacks[1]).value(stacks[0], stacks[1]);
            let error = got - place_by_place(&payouts, stacks[0], &groups);
            assert!(error.abs() < 1e-14, "{error:e} with {stacks:?}");
        }
    }

    #[test]
    fn a_field_of_a_thousand_is_within_a_trillionth_of_the_first_prize() {
        let others = [vec![3000.0; 900], vec![45_000.0; 98]].concat();
        let top_heavy: Vec<f64> = (1..=150).map(|place| 1.0 / f64::from(place)).collect();
        for payouts in [top_heavy, vec![1.0; 700]] {
            let got = Field::new(&payouts, &others, 21_000.0).value(1000.0, 20_000.0);
            let error =
                got - place_by_place(&payouts, 1000.0, &[(20_000.0, 1), (3000.0, 900), (45_000.0, 98)]);
            assert!(error.abs() < 1e-12, "{error:e}");
        }
    }

    #[test]
    fn a_player_with_no_chips_takes_the_last_place() {
        let field = Field::new(&[50.0, 30.0, 20.0, 5.0], &[100.0], 300.0);
        assert_eq!(field.value(0.0, 300.0), 20.0);
        assert!((field.value(300.0, 0.0) - 45.0).abs() < 1e-12);
    }
}
