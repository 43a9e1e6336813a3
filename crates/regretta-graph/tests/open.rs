//! What holds on any machine, with or without a driver.

use regretta_graph::{Buffer, Condition, Error, Executable, Gpu, Graph, Kernel, Launch, Module};

#[test]
fn opening_a_gpu_that_is_not_there_is_a_named_error() {
    let error = Gpu::open(usize::MAX).unwrap_err();
    match Gpu::count() {
        Ok(_) => assert!(matches!(error, Error::BadOrdinal { .. }), "{error}"),
        Err(cause) => assert_eq!(error, cause),
    }
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Gpu, Buffer<f32>, Module, Kernel, Launch, Condition, Graph, Executable, Error)>();
}
