//! One thread's way to a GPU. Each lane has a stream of its own, so the GPU works for one while another's thread
//! judges, copies and builds solutions.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::wave::{Errand, River};
use crate::engine::gpu::Gpu;
use crate::engine::range::cuda::wave::{self, MOST_MEMBERS, Shape, Waves};
use crate::{ErrorKind, Precision, Result, Solvable};

/// A wave is no smaller than this for the sake of keeping more lanes busy.
const FEW_MEMBERS: usize = 16;
/// The numbers in the rows of a wave's sweep. It bounds the wave's memory, and the time of a stretch.
const MOST_VALUES: usize = 18 << 20;

pub(super) struct Lane {
    pub gpu: Gpu,
    waves: HashMap<Precision, Box<dyn Waves>>,
}

impl Lane {
    pub(super) fn new(gpu: Gpu) -> Self {
        Self { gpu, waves: HashMap::new() }
    }

    /// What runs the waves of rivers like this one. The first call loads the kernels.
    pub(super) fn waves(&mut self, River { recipe, .. }: &River) -> Result<&mut dyn Waves> {
        Ok(&mut **match self.waves.entry(recipe.precision) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(wave::waves(&self.gpu, recipe.algorithm, recipe.precision)?),
        })
    }

    /// Solves the rivers as one wave, or as several if the GPU is short of memory. Any that fail are left open.
    pub(super) fn run<G: Solvable>(&mut self, errand: &Errand<G>, rivers: &[&River]) {
        let result = self.waves(rivers[0]).and_then(|waves| errand.run(waves, rivers));
        if rivers.len() > 1 && result.is_err_and(|error| error.kind() == ErrorKind::Limit) {
            let open: Vec<_> =
                rivers.iter().copied().filter(|river| errand.ledger.is_open(river.game)).collect();
            let halves = open.chunks(rivers.len().div_ceil(2));
            halves.take_while(|_| !errand.ledger.is_interrupted()).for_each(|half| self.run(errand, half));
        }
    }

    /// Gives back the memory of the waves.
    pub(super) fn clear(&mut self) {
        self.waves.clear();
    }
}

/// Puts rivers of like size together, in waves that keep as many `lanes` busy. One that fits in no wave is left out.
pub(super) fn into_waves<'a>(rivers: &'a [River], gpu: &Gpu, lanes: usize) -> Vec<Vec<&'a River>> {
    let mut sorted: Vec<_> = rivers.iter().filter(|river| river.member.shape.fits(gpu)).collect();
    sorted.sort_by_key(|river| (river.member.shape, river.game));
    let turns = sorted.len().div_ceil(lanes * MOST_MEMBERS).max(1);
    let most = sorted.len().div_ceil(lanes * turns).max(FEW_MEMBERS);
    let mut waves: Vec<(Shape, Vec<&River>)> = Vec::new();
    for river in sorted {
        let own = river.member.shape;
        let has_room = |shape: Shape, others: &[&River]| {
            others.len() < most
                && others[0].recipe.precision == river.recipe.precision
                && (others.len() + 1) * shape.sweep_len() <= MOST_VALUES
                && shape.fits(gpu)
        };
        match waves.last_mut() {
            Some((shape, others)) if has_room(shape.join(own), others) => {
                *shape = shape.join(own);
                others.push(river);
            }
            _ => waves.push((own, vec![river])),
        }
    }
    waves.into_iter().map(|(_, rivers)| rivers).collect()
}
