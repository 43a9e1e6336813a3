//! Keeps the library's code mapped after `dlclose`.
//!
//! Before version 11 of the interface NCCL has no call to say that it is done, and after an abort it may leave a
//! listener open, and so a thread running. Rust also leaves destructors with NCCL's own threads.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
