//! Spots that are made from plain data.
