//! The update rules. Each comes down to a few numbers an iteration, which is all that a fast engine sees.

mod shaping;
mod text;
mod tremble;

use crate::{Error, Result};
pub(crate) use shaping::Shaping;

/// How regrets are discounted, played from and averaged.
///
/// Start from a constant and change parameters with [`with`](Self::with), or parse a text:
///
/// ```
/// use regretta::Rule;
///
/// let rule: Rule = "dcfr(beta=0, gamma=3)".parse()?;
/// assert_eq!(rule, Rule::DCFR.with("gamma", 3.0)?);
/// assert_eq!(rule.to_string(), "dcfr(gamma=3)");
/// # Ok::<(), regretta::Error>(())
/// ```
///
/// Below, R is the stored regret, r this iteration's regret, t the iteration from 1, and
/// d(t, a) = tᵃ / (tᵃ + 1). Every rule weighs iteration t by t^`gamma` in the average.
///
/// Every rule also takes `tremble`, which is 0 unless it is set. Above 0, decisions that play never reaches are
/// learned too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rule {
    pub(crate) family: Family,
    pub(crate) alpha: f64,
    pub(crate) beta: f64,
    pub(crate) gamma: f64,
    pub(crate) prediction: f64,
    /// Before it fades.
    pub(crate) full_shaping: Shaping,
    pub(crate) fade: f64,
    pub(crate) tremble: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Cfr,
    CfrPlus,
    Lcfr,
    Dcfr,
    DcfrPlus,
    PcfrPlus,
    SapcfrPlus,
    PdcfrPlus,
    Ladcfr,
}

impl Rule {
    /// `cfr`: stores R + r. `gamma` is 0.
    pub const CFR: Self = Self::plain(Family::Cfr, 0.0);
    /// `cfr+`: stores \[R + r\]⁺. `gamma` is 1.
    pub const CFR_PLUS: Self = Self::plain(Family::CfrPlus, 1.0);
    /// `lcfr`: stores (R + r) · d(t, 1). `gamma` is 1.
    pub const LCFR: Self = Self::plain(Family::Lcfr, 1.0);
    /// `dcfr`: stores R + r, times d(t, `alpha`) if positive and d(t, `beta`) if not. `alpha` is 1.5, `beta`
    /// 0 and `gamma` 2.
    pub const DCFR: Self = Self { alpha: 1.5, ..Self::plain(Family::Dcfr, 2.0) };
    /// `dcfr+`: stores \[R · d(t − 1, `alpha`) + r\]⁺. `alpha` is 1.5 and `gamma` 4.
    pub const DCFR_PLUS: Self = Self { alpha: 1.5, ..Self::plain(Family::DcfrPlus, 4.0) };
    /// `pcfr+`: stores \[R + r\]⁺ and plays from R + `prediction` · r. `prediction` is 1 and `gamma` 2.
    pub const PCFR_PLUS: Self = Self { prediction: 1.0, ..Self::plain(Family::PcfrPlus, 2.0) };
    /// `sapcfr+`: as `pcfr+`, with a `prediction` of 1/3.
    pub const SAPCFR_PLUS: Self = Self { prediction: 1.0 / 3.0, ..Self::plain(Family::SapcfrPlus, 2.0) };
    /// `pdcfr+`: stores as `dcfr+` and plays from R · d(t, `alpha`) + `prediction` · r. `alpha` is 2.3,
    /// `prediction` 1 and `gamma` 5.
    pub const PDCFR_PLUS: Self = Self { alpha: 2.3, prediction: 1.0, ..Self::plain(Family::PdcfrPlus, 5.0) };
    /// `ladcfr`, look-ahead `dcfr`, which only hold'em spots take. A decision shrinks an r that is large beside its R by
    /// `damping`, adds `boost` times the positive part, and stores as `dcfr`. The value that it passes up is `lookahead`
    /// of the way to that of its new strategy. `damping` and `boost` are divided by 1 + (t / `fade`)².
    /// `alpha` is 1.5, `beta` 0, `gamma` 4, `damping` 3, `boost` 0.25, `fade` 300 and `lookahead` 0.6.
    pub const LADCFR: Self = Self {
        alpha: 1.5,
        full_shaping: Shaping { damping: 3.0, boost: 0.25, lookahead: 0.6 },
        fade: 300.0,
        ..Self::plain(Family::Ladcfr, 4.0)
    };

    /// The rules that every game takes, with their default parameters.
    pub const ALL: &[Self] = &[
        Self::CFR,
        Self::CFR_PLUS,
        Self::LCFR,
        Self::DCFR,
        Self::DCFR_PLUS,
        Self::PCFR_PLUS,
        Self::SAPCFR_PLUS,
        Self::PDCFR_PLUS,
    ];

    const fn plain(family: Family, gamma: f64) -> Self {
        let full_shaping = Shaping { damping: 0.0, boost: 0.0, lookahead: 0.0 };
        Self {
            family,
            alpha: 0.0,
            beta: 0.0,
            gamma,
            prediction: 0.0,
            full_shaping,
            fade: f64::INFINITY,
            tremble: 0.0,
        }
    }

    /// Every rule that has a name, which is every rule that a spot takes.
    pub(crate) fn named() -> Vec<Self> {
        [Self::ALL, &[Self::LADCFR]].concat()
    }

    /// The sequence plan's engines find all values before they update a regret, so they cannot look ahead.
    pub(crate) fn for_tree(self) -> Result<Self> {
        match self.family {
            Family::Ladcfr => Err(Error::input("the rule `ladcfr` is for hold'em spots only; try `dcfr`")),
            _ => Ok(self),
        }
    }

    /// The name without parameters, such as `dcfr`.
    pub fn name(&self) -> &'static str {
        match self.family {
            Family::Cfr => "cfr",
            Family::CfrPlus => "cfr+",
            Family::Lcfr => "lcfr",
            Family::Dcfr => "dcfr",
            Family::DcfrPlus => "dcfr+",
            Family::PcfrPlus => "pcfr+",
            Family::SapcfrPlus => "sapcfr+",
            Family::PdcfrPlus => "pdcfr+",
            Family::Ladcfr => "ladcfr",
        }
    }

    /// The name and value of each parameter that the rule has. `tremble` is among them only if it is above 0.
    pub fn parameters(&self) -> Vec<(&'static str, f64)> {
        let mut parameters = self.family_parameters();
        if self.trembles() {
            parameters.push(("tremble", self.tremble));
        }
        parameters
    }

    fn family_parameters(&self) -> Vec<(&'static str, f64)> {
        let (alpha, beta) = (("alpha", self.alpha), ("beta", self.beta));
        let (gamma, prediction) = (("gamma", self.gamma), ("prediction", self.prediction));
        match self.family {
            Family::Cfr | Family::CfrPlus | Family::Lcfr => vec![gamma],
            Family::Dcfr => vec![alpha, beta, gamma],
            Family::DcfrPlus => vec![alpha, gamma],
            Family::PcfrPlus | Family::SapcfrPlus => vec![gamma, prediction],
            Family::PdcfrPlus => vec![alpha, gamma, prediction],
            Family::Ladcfr => {
                let Shaping { damping, boost, lookahead } = self.full_shaping;
                vec![
                    alpha,
                    beta,
                    gamma,
                    ("damping", damping),
                    ("boost", boost),
                    ("fade", self.fade),
                    ("lookahead", lookahead),
                ]
            }
        }
    }

    /// The rule with one parameter changed.
    ///
    /// # Errors
    ///
    /// If the rule has no such parameter or the value is out of range. `alpha` and `beta` may be any number
    /// or infinite; `gamma`, `prediction` and `damping` lie between 0 and 1000, and `boost`, `lookahead` and
    /// `tremble` between 0 and 1. `fade` is at least 1, or infinite.
    pub fn with(mut self, parameter: &str, value: f64) -> Result<Self> {
        let mut known: Vec<_> = self.family_parameters().into_iter().map(|(name, _)| name).collect();
        known.push("tremble");
        if !known.contains(&parameter) {
            let (name, known) = (self.name(), known.join(", "));
            return Err(Error::input(format!("`{name}` has no parameter `{parameter}`; it has {known}")));
        }
        let (field, range) = match parameter {
            "alpha" => (&mut self.alpha, f64::NEG_INFINITY..=f64::INFINITY),
            "beta" => (&mut self.beta, f64::NEG_INFINITY..=f64::INFINITY),
            "gamma" => (&mut self.gamma, 0.0..=1000.0),
            "damping" => (&mut self.full_shaping.damping, 0.0..=1000.0),
            "boost" => (&mut self.full_shaping.boost, 0.0..=1.0),
            "fade" => (&mut self.fade, 1.0..=f64::INFINITY),
            "lookahead" => (&mut self.full_shaping.lookahead, 0.0..=1.0),
            "tremble" => (&mut self.tremble, 0.0..=1.0),
            _ => (&mut self.prediction, 0.0..=1000.0),
        };
        if !range.contains(&value) {
            let (low, high) = range.into_inner();
            return Err(Error::input(format!(
                "`{parameter}` must lie between {low} and {high}, not {value}"
            )));
        }
        *field = value;
        Ok(self)
    }

    /// Whether its average strategy is proven to approach an equilibrium of a constant-sum game of two players.
    ///
    /// That holds for every rule but `ladcfr` at its default parameters. The proofs for `cfr+`, `pcfr+` and `sapcfr+`
    /// also cover any `gamma` and `prediction`. A `tremble` fades, and so makes no difference.
    pub fn has_proof(&self) -> bool {
        match self.family {
            Family::CfrPlus | Family::PcfrPlus | Family::SapcfrPlus => true,
            _ => Self::ALL.contains(&Self { tremble: 0.0, ..*self }),
        }
    }

    /// Whether play is from more than the stored regrets.
    pub(crate) fn predicts(&self) -> bool {
        self.prediction > 0.0
    }

    /// The regret to store and the regret to play from, given the stored one and that of iteration `t`. This is
    /// the plain statement of the rules, for the reference engines.
    pub(crate) fn apply(&self, t: f64, stored: f64, new: f64) -> (f64, f64) {
        let stored = match self.family {
            Family::Cfr => stored + new,
            Family::CfrPlus | Family::PcfrPlus | Family::SapcfrPlus => (stored + new).max(0.0),
            Family::Lcfr => (stored + new) * discount(t, 1.0),
            Family::Dcfr | Family::Ladcfr => {
                (stored + new) * discount(t, if stored + new > 0.0 { self.alpha } else { self.beta })
            }
            Family::DcfrPlus | Family::PdcfrPlus => (stored * discount(t - 1.0, self.alpha) + new).max(0.0),
        };
        let play_from = match self.family {
            Family::PcfrPlus | Family::SapcfrPlus => stored + self.prediction * new,
            Family::PdcfrPlus => stored * discount(t, self.alpha) + self.prediction * new,
            _ => stored,
        };
        (stored, play_from)
    }

    /// That of iteration `t`. Damping and boost each bias the regrets, which stalls a long solve unless they fade.
    pub(crate) fn shaping(&self, t: f64) -> Shaping {
        let (full, divisor) = (self.full_shaping, 1.0 + power(t / self.fade, 2.0));
        Shaping { damping: full.damping / divisor, boost: full.boost / divisor, ..full }
    }

    /// The numbers of iteration `t`, from 1.
    pub(crate) fn discounts(&self, t: u64) -> Discounts {
        let t = t as f64;
        let sums = power((t - 1.0) / t, self.gamma);
        let plus = Discounts {
            before: 1.0,
            positive: 1.0,
            negative: 0.0,
            play: 1.0,
            prediction: self.prediction,
            added_probability: self.added_probability(),
            sums,
            extra_reach: self.extra_reach(t),
        };
        match self.family {
            Family::Cfr => Discounts { negative: 1.0, ..plus },
            Family::CfrPlus | Family::PcfrPlus | Family::SapcfrPlus => plus,
            Family::Lcfr => Discounts { positive: discount(t, 1.0), negative: discount(t, 1.0), ..plus },
            Family::Dcfr | Family::Ladcfr => {
                Discounts { positive: discount(t, self.alpha), negative: discount(t, self.beta), ..plus }
            }
            Family::DcfrPlus => Discounts { before: discount(t - 1.0, self.alpha), ..plus },
            Family::PdcfrPlus => {
                Discounts { before: discount(t - 1.0, self.alpha), play: discount(t, self.alpha), ..plus }
            }
        }
    }
}

/// One iteration of any rule, but for its [`Shaping`]: R becomes R · `before` + r, times `positive` or `negative` by its sign; play
/// is from R · `play` + r · `prediction`; the strategy sums S become S · `sums` + (the player's own reach + `extra_reach`)
/// times the strategy.
///
/// Shrinking the old sums, rather than weighing the new reach by t^γ, cannot overflow.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Discounts {
    pub before: f64,
    pub positive: f64,
    pub negative: f64,
    pub play: f64,
    pub prediction: f64,
    /// What a game tree's new strategy adds to each probability.
    pub added_probability: f64,
    pub sums: f64,
    pub extra_reach: f64,
}

impl Discounts {
    /// Those that concern the regrets, in order.
    pub(crate) fn of_regrets(&self) -> [f64; 5] {
        [self.before, self.positive, self.negative, self.play, self.prediction]
    }
}

/// d(t, a) = tᵃ / (tᵃ + 1)
fn discount(t: f64, exponent: f64) -> f64 {
    let power = power(t, exponent);
    if power.is_infinite() { 1.0 } else { power / (power + 1.0) }
}

/// `base` to the `exponent`, with the same bits on every platform. The usual exponents are small multiples
/// of a half, and for those a general power would be much of an iteration of a small game.
fn power(base: f64, exponent: f64) -> f64 {
    let halves = (2.0 * exponent) as u8;
    if halves > 16 || f64::from(halves) != 2.0 * exponent {
        return libm::pow(base, exponent);
    }
    (0..halves / 2).fold(if halves % 2 == 1 { base.sqrt() } else { 1.0 }, |product, _| product * base)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discounts_follow_their_formula_for_any_exponent() {
        assert_eq!(discount(4.0, 1.5), 8.0 / 9.0);
        assert_eq!(discount(4.0, -0.5), 0.5 / 1.5);
        assert_eq!(discount(16.0, 0.25), 2.0 / 3.0);
        assert_eq!(discount(4.0, 0.0), 0.5);
        assert_eq!(discount(4.0, f64::INFINITY), 1.0);
        assert_eq!(discount(4.0, f64::NEG_INFINITY), 0.0);
    }
}
