//! Safe code cannot free, or touch from the host, what a graph may still use: each way to try does not compile.
//!
//! After a change to the compiler's wording, run this with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
