//! What holds on any machine, with or without a driver.

use regretta_graph::{Buffer, Condition, Error, Executable, Gpu, Graph, Kernel, Launch, Module};

#[test]
fn opening_a_gpu_that_is_not_there_is_a_named_error() {
    let error = Gpu::open(usize::MAX).unwrap_err();
    // SAFETY: loading the driver runs only its own initialisers.
    if unsafe { cudarc::driver::sys::is_culib_present() } {
        use Error::{BadOrdinal, Driver, DriverTooOld, NoDevice, NoDriver};
        assert!(matches!(
            error,
            BadOrdinal { .. } | Driver { .. } | DriverTooOld { .. } | NoDevice | NoDriver
        ));
    } else {
        assert_eq!(error, Error::NoDriver);
    }
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Gpu, Buffer<f32>, Module, Kernel, Launch, Condition, Graph, Executable, Error)>();
}
