//! The pool, the buckets and the batcher, which need no GPU.

mod batcher;
mod buckets;
mod pool;
