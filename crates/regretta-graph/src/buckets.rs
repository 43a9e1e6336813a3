//! Rounds sizes up to a few, so that a few graphs serve them all.

use std::ops::Range;

use crate::{Error, Result};

/// What becomes of a size past the largest bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oversize {
    /// It is cut into pieces that each have a bucket.
    Split,
    /// It stays whole and has no bucket, to be run without a graph.
    Eager,
}

/// The sizes for which there are graphs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buckets {
    /// In ascending order. There is at least one.
    sizes: Vec<usize>,
    oversize: Oversize,
}

/// Some items that run together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Which they are.
    pub items: Range<usize>,
    /// The size to pad them to, or `None` for an eager run.
    pub bucket: Option<usize>,
}

impl Buckets {
    /// Takes the sizes in any order. There must be one at least, and none may be 0.
    pub fn new(sizes: impl IntoIterator<Item = usize>, oversize: Oversize) -> Result<Self> {
        let mut sizes: Vec<_> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.first().is_none_or(|&least| least == 0) {
            return Err(Error::invalid(format!(
                "buckets need at least one size, and none of 0, not {sizes:?}"
            )));
        }
        Ok(Self { sizes, oversize })
    }

    /// The sizes, in ascending order.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The least bucket that holds `len` items.
    pub fn fit(&self, len: usize) -> Option<usize> {
        self.sizes.get(self.sizes.partition_point(|&size| size < len)).copied()
    }

    /// How to run `len` items. With none there is no piece.
    pub fn pieces(&self, len: usize) -> impl Iterator<Item = Piece> + '_ {
        let most =
            if self.oversize == Oversize::Split { self.sizes[self.sizes.len() - 1] } else { len.max(1) };
        (0..len).step_by(most).map(move |first| {
            let items = first..len.min(first.saturating_add(most));
            Piece { bucket: self.fit(items.len()), items }
        })
    }

    /// Has `run` turn items into results, piece by piece, and returns one result for each item.
    ///
    /// `run` gets a piece filled up to its bucket with copies of `padding`, and that bucket if it has one. It returns a
    /// result for each of those, and the padding's are dropped.
    pub fn run<T: Clone, U, E: From<Error>>(
        &self,
        items: &[T],
        padding: &T,
        mut run: impl FnMut(&[T], Option<usize>) -> Result<Vec<U>, E>,
    ) -> Result<Vec<U>, E> {
        let mut results = Vec::with_capacity(items.len());
        for Piece { items: range, bucket } in self.pieces(items.len()) {
            let (len, mut padded) = (range.len(), items[range].to_vec());
            padded.resize(bucket.unwrap_or(len), padding.clone());
            let own = run(&padded, bucket)?;
            if own.len() != padded.len() {
                return Err(Error::invalid(format!(
                    "a piece of {} items gave {} results",
                    padded.len(),
                    own.len()
                ))
                .into());
            }
            results.extend(own.into_iter().take(len));
        }
        Ok(results)
    }
}
