//! What a hand has made on a board, and what it draws to.
