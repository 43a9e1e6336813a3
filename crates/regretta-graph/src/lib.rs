//! A safe CUDA Graphs runtime.
