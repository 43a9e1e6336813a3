//! Lines as a type.
