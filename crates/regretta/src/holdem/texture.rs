//! What kind of board some cards make.
