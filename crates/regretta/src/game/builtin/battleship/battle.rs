//! Counts the shooting phase of Battleship, which is the same size wherever the two fleets lie.

use super::MAX_SHOTS;

/// Counting stops here: far past any limit, and far short of overflow.
const COUNT_CAP: f64 = 1e30;

/// Counts the histories that follow the placing of two fleets, without the root. `shots` is what each player has, and
/// `ship_cells` what each fleet covers of its board's `cells`.
///
/// The players' shots are independent, so the decisions at one depth are the product of the two players' numbers of
/// runs of shots that have not sunk a fleet. Only one player's runs need to be counted, by how many cells they hit.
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
        if histories > COUNT_CAP {
            break;
        }
    }
    histories
}
