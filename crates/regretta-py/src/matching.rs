//! Pairs the infosets of two trees that are one game under different names.

use regretta::{GameTree, History};

/// This is enough for numbers that were once `f32`.
const TOLERANCE: f64 = 1e-6;

/// Returns, for each infoset of `theirs`, the index of the same one in `ours`. Returns `None` if the games differ in
/// anything but names.
pub(crate) fn infosets(ours: &GameTree, theirs: &GameTree) -> Option<Vec<usize>> {
    if ours.sizes() != theirs.sizes() {
        return None;
    }
    let payoff_slack = TOLERANCE * ours.payoff_span();
    let mut pairs = vec![None; theirs.infosets().len()];
    let alike = ours.histories().zip(theirs.histories()).all(|pair| match pair {
        (History::Decision(our), History::Decision(their)) => {
            our.player() == their.player()
                && our.actions().len() == their.actions().len()
                && *pairs[their.index()].get_or_insert(our.index()) == our.index()
        }
        (History::Chance(our), History::Chance(their)) => are_close(our, their, TOLERANCE),
        (History::Terminal(our), History::Terminal(their)) => are_close(our, their, payoff_slack),
        _ => false,
    });
    alike.then(|| pairs.into_iter().flatten().collect())
}

fn are_close(ours: &[f64], theirs: &[f64], slack: f64) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(our, their)| (our - their).abs() <= slack)
}
