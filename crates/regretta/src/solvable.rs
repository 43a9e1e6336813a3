pub(crate) use crate::solution::kind::Source;

impl crate::GameTree {
    #[doc(hidden)]
    pub fn target_base(&self) -> f64 {
        self.payoff_span()
    }
}

impl crate::holdem::Spot {
    #[doc(hidden)]
    pub fn target_base(&self) -> f64 {
        self.pot()
    }
}
