//! What rank 0 has the others do in a sharded solve. It alone decides when to check, to save and to stop.

use serde::{Deserialize, Serialize};

use super::Ranks;
use crate::engine::range::Array;
use crate::holdem::layout::Rows;

/// Those that sweep are for all ranks. Those that name a board are for its owner, in the spot's canonical layout.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    Iterate(u64),
    /// It is answered with each player's value and best response.
    Evaluate,
    /// Leaves this hero's values at the ports.
    Judge(usize),
    SetIteration(u64),
    /// It is answered with the plan's leads.
    Leads,
    Read(Array, Rows),
    /// The entries come with it.
    Write(Array, Rows),
    /// It is answered with the values at a deal, after [`Self::Judge`].
    AtDeal {
        hero: usize,
        board: usize,
        deal: u32,
    },
    /// Moves the state to `f64`, on the CPUs or on the GPUs from this number on. All ranks agree on whether it worked.
    Widen {
        gpu: Option<usize>,
    },
    /// Says that one of rank 0's engines is gone. Widening makes a second, and the ranks serve until both are.
    Dismiss,
}

/// No JSON has this byte, so it parts an order from its numbers.
const END: u8 = 0;

impl dyn Ranks {
    pub(crate) fn order(&self, rank: usize, order: &Order, numbers: &[f64]) {
        self.send(rank, &[&self.encode(order), &[END][..], bytemuck::cast_slice(numbers)].concat());
    }

    pub(crate) fn order_all(&self, order: &Order, numbers: &[f64]) {
        (1..self.count()).for_each(|rank| self.order(rank, order, numbers));
    }

    pub(crate) fn next_order(&self) -> (Order, Vec<f64>) {
        let message = self.receive(0);
        let mut parts = message.splitn(2, |&byte| byte == END);
        let order = self.decode(parts.next().unwrap_or_default());
        (order, bytemuck::pod_collect_to_vec(parts.next().unwrap_or_default()))
    }

    pub(crate) fn answer(&self, numbers: &[f64]) {
        self.send(0, bytemuck::cast_slice(numbers));
    }

    pub(crate) fn answer_of(&self, rank: usize) -> Vec<f64> {
        bytemuck::pod_collect_to_vec(&self.receive(rank))
    }

    /// The answers, one after the other.
    pub(crate) fn ask_all(&self, order: &Order) -> Vec<f64> {
        self.order_all(order, &[]);
        (1..self.count()).flat_map(|rank| self.answer_of(rank)).collect()
    }

    pub(crate) fn ask(&self, rank: usize, order: &Order) -> Vec<f64> {
        self.order(rank, order, &[]);
        self.answer_of(rank)
    }
}
