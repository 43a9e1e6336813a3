//! The transport's packet parser, and the protocol behind it.

#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| regretta_net::fuzzing::packets(script));
