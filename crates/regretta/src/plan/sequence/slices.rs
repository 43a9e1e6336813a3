//! Rows laid out for lanes that work in step: the sliced ELLPACK form.

use super::{Row, SequencePlan, Slot};

/// Rows by falling length, in slices of `width`. A slice holds its rows' first entries side by side, then
/// their second entries, and so on; a row that has ended is filled up with a payoff of zero.
#[derive(Debug, Default)]
pub(crate) struct Slices<T> {
    /// Where each row's result goes. Empty rows come last, and are in no slice.
    pub targets: Vec<u32>,
    /// The plan's slot for each row that is not empty.
    pub filled: Vec<Slot>,
    /// Slice `s` has the steps `steps[s]..steps[s + 1]`.
    pub steps: Vec<u32>,
    /// `width` for each step.
    pub payoffs: Vec<T>,
    /// `width` for each step and opponent.
    pub columns: Vec<u32>,
}

impl<T: Copy> Slices<T> {
    /// `slots` names the plan's slot for each target, if it has one. A column becomes its entry of `places`;
    /// filling has the column 0.
    pub(crate) fn new(
        plan: &SequencePlan,
        slots: &[Option<Slot>],
        places: &[u32],
        width: usize,
        convert: impl Fn(f64) -> T,
    ) -> Self {
        let empty = Row { payoffs: &[], columns: &[] };
        let rows: Vec<Row> =
            slots.iter().map(|slot| slot.map_or(empty, |slot| plan.row(slot.index()))).collect();
        let mut targets: Vec<u32> = (0..rows.len() as u32).collect();
        let len = |target: u32| rows[target as usize].payoffs.len();
        targets.sort_by_key(|&target| std::cmp::Reverse(len(target)));
        let filled = targets.partition_point(|&target| len(target) > 0);

        let mut steps = vec![0];
        for slice in targets[..filled].chunks(width) {
            steps.push(steps[steps.len() - 1] + len(slice[0]) as u32);
        }
        let opponents = plan.opponents();
        let entries = steps[steps.len() - 1] as usize * width;
        let mut columns = vec![0; entries * opponents];
        for (position, &target) in targets[..filled].iter().enumerate() {
            let row = rows[target as usize];
            let lane = position % width;
            let first = steps[position / width] as usize;
            for (index, column) in row.columns.iter().enumerate() {
                columns[(first * opponents + index) * width + lane] = places[column.index()];
            }
        }
        let filled: Vec<Slot> =
            targets[..filled].iter().filter_map(|&target| slots[target as usize]).collect();
        Self { payoffs: payoffs(plan, &filled, width, convert), targets, filled, steps, columns }
    }
}

/// Returns the payoffs of the slices whose rows are `filled`.
pub(crate) fn payoffs<T: Copy>(
    plan: &SequencePlan,
    filled: &[Slot],
    width: usize,
    convert: impl Fn(f64) -> T,
) -> Vec<T> {
    let len = |slice: &[Slot]| plan.row(slice[0].index()).payoffs.len() * width;
    let mut payoffs = vec![convert(0.0); filled.chunks(width).map(len).sum()];
    let mut first = 0;
    for slice in filled.chunks(width) {
        for (lane, slot) in slice.iter().enumerate() {
            let places = payoffs[first + lane..].iter_mut().step_by(width);
            places.zip(plan.row(slot.index()).payoffs).for_each(|(place, &payoff)| *place = convert(payoff));
        }
        first += len(slice);
    }
    payoffs
}
