//! Opens whatever a path or a name stands for.
