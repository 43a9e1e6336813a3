//! Counts the shooting phase of Battleship, which is the same size wherever the two fleets lie.

use super::MAX_SHOTS;

/// Counting stops here: far past any limit, and far short of overflow.
const PLENTY: f64 = 1e30;

/// The size of the subtree that follows two fleets, without its root. `shots` is what each player has, and
/// `ship_cells` what each fleet covers of its board's `cells`.
pub(super) fn histories(cells: usize, ship_cells: usize, shots: usize, repeats: bool) -> f64 {
    let mut histories = 0.0;
    // How many runs of one player's shots so far have hit 0, 1, ... cells, short of all the ships'.
    let mut runs = vec![0.0; ship_cells];
    runs[0] = 1.0;
    for fired in 0..shots.min(MAX_SHOTS) {
        let targets = (cells - if repeats { 0 } else { fired }) as f64;
        let before: f64 = runs.iter().sum();
        for hits in (0..ship_cells).rev() {
            let intact = (ship_cells - hits) as f64;
            let by_a_hit = hits.checked_sub(1).map_or(0.0, |fewer| runs[fewer] * (intact + 1.0));
            runs[hits] = runs[hits] * (targets - intact).max(0.0) + by_a_hit;
        }
        // The first player's decisions, then the second's, who is one shot behind.
        histories += (before * before + runs.iter().sum::<f64>() * before) * targets;
        if histories > PLENTY {
            break;
        }
    }
    histories
}
