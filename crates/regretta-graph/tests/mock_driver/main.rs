//! Opening a GPU on machines with every kind of driver, which `libcuda.c` stands in for.
//!
//! A process loads one driver, so each test runs itself again in a process whose search path has its libraries.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use regretta_graph::{Error, Gpu, Graph, Launch, Result};

const DRIVER: &str = "libcuda.so.1";
const STUB: &str = "-DRESULT=34";

/// Runs `test` in a process that searches a folder for each library, in order. A library is a file's name and the
/// compiler's flags for it, or `None` for an empty file.
fn with_libraries(libraries: &[(&str, Option<&str>)], test: impl FnOnce()) {
    if env::var_os("REGRETTA_MOCK_DRIVER").is_some() {
        return test();
    }
    let root = tempfile::tempdir().unwrap();
    let source = root.path().join("libcuda.c");
    fs::write(&source, include_str!("libcuda.c")).unwrap();
    let mut folders = Vec::new();
    for (index, (name, flags)) in libraries.iter().enumerate() {
        let folder = root.path().join(format!("folder{index}"));
        fs::create_dir(&folder).unwrap();
        match flags {
            Some(flags) => compile(&source, flags, &folder.join(name)),
            None => fs::write(folder.join(name), "").unwrap(),
        }
        folders.push(folder);
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env("REGRETTA_MOCK_DRIVER", "1")
        .env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{}\n{printed}", output.status);
}

/// The toolkit's stub has the driver's soname too.
fn compile(source: &Path, flags: &str, library: &Path) {
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"]).args(flags.split_whitespace());
    assert!(compiler.arg(source).arg("-o").arg(library).status().unwrap().success());
}

fn with_driver(flags: &str, test: impl FnOnce()) {
    with_libraries(&[(DRIVER, Some(flags))], test);
}

/// A test of a machine with no driver has to be left out where one is installed.
fn has_driver() -> bool {
    // SAFETY: loading the driver runs only its own initialisers.
    unsafe { libloading::Library::new(DRIVER) }.is_ok()
}

#[track_caller]
fn assert_told(words: &[&str]) {
    let error = Gpu::open(0).unwrap_err();
    assert!(words.iter().all(|word| error.to_string().contains(word)), "not all of {words:?} in: {error}");
    assert!(!error.is_absence(), "{error}");
}

#[test]
fn the_driver_is_loaded_though_the_toolkits_stub_comes_first() {
    with_libraries(&[("libcuda.so", Some(STUB)), (DRIVER, Some(""))], || {
        assert_eq!(Gpu::open(0).unwrap().properties().name, "Mock");
    });
}

#[test]
fn a_stub_under_the_drivers_own_name_is_named() {
    with_libraries(&[(DRIVER, Some(STUB)), (DRIVER, Some(""))], || {
        assert_told(&["folder0/libcuda.so.1 is the CUDA toolkit's stub", "LD_LIBRARY_PATH"]);
    });
}

#[test]
fn a_stub_on_a_machine_with_no_driver_is_named_and_counts_as_no_driver() {
    if has_driver() {
        return;
    }
    with_libraries(&[("libcuda.so", Some(STUB))], || {
        let error = Gpu::open(0).unwrap_err();
        assert!(error.is_absence());
        assert!(error.to_string().contains("folder0/libcuda.so is the CUDA toolkit's stub"), "{error}");
    });
}

#[test]
fn a_machine_with_no_library_has_no_driver() {
    if has_driver() {
        return;
    }
    with_libraries(&[], || assert_eq!(Gpu::count(), Err(Error::NoDriver)));
}

#[test]
fn a_driver_that_sees_no_gpu_is_an_absence() {
    with_driver("-DINIT_RESULT=100", || {
        let error = Gpu::open(0).unwrap_err();
        assert_eq!(error, Error::NoDevice);
        assert!(error.is_absence());
    });
}

#[test]
fn a_damaged_library_is_named() {
    with_libraries(&[(DRIVER, None)], || assert_told(&["does not load", "folder0/libcuda.so.1"]));
}

#[test]
fn an_old_driver_is_named_with_its_version() {
    with_driver("-DVERSION=12020 -DcuFuncGetParamInfo=absent", || assert_told(&["only CUDA 12.2"]));
}

#[test]
fn a_function_that_the_driver_lacks_is_named() {
    with_driver("-DcuFuncGetParamInfo=absent", || assert_told(&["lacks `cuFuncGetParamInfo`"]));
}

#[test]
fn a_gpu_that_is_taken_is_reported_in_the_drivers_words() {
    with_driver("-DRETAIN_RESULT=46", || assert_told(&["opening GPU 0", "busy or unavailable (error 46)"]));
}

#[test]
fn an_error_code_that_no_driver_has_yet_keeps_its_number() {
    with_driver("-DRETAIN_RESULT=70000", || {
        assert!(matches!(Gpu::open(0), Err(Error::Driver { code: 70_000, .. })));
        assert_told(&["unknown error (error 70000)"]);
    });
}

#[test]
fn a_stream_belongs_to_a_gpu_only_in_its_primary_context() {
    with_libraries(&[("libcuda.so", Some(STUB)), (DRIVER, Some(""))], || {
        let [primary, other] = [std::ptr::null_mut(), std::ptr::dangling_mut()];
        // SAFETY: the mock reads through no stream.
        let [primary, other] = [primary, other].map(|stream| unsafe { Gpu::ordinal_of_stream(stream) });
        assert_eq!(primary, Ok(0));
        assert_eq!(other, Err(Error::invalid("the stream is not in its GPU's primary context")));
    });
}

/// A loop whose kernel is cooperative or not, after a cooperative kernel outside it.
fn looping(gpu: &Gpu, is_cooperative: bool) -> Result<Graph> {
    let module = gpu.module(".entry first()\n{}\n.entry step(.param .b8 again[16])\n{}")?;
    // SAFETY: the mock runs no kernel.
    let [first, step] = ["first", "step"].map(|name| unsafe { module.kernel(name, |_| Ok(())) });
    let mut graph = Graph::new();
    graph.kernel("first", Launch::new(&first?, 1, 1).cooperative())?;
    graph.repeat("loop", |body, again| {
        let launch = Launch::new(&step?, 1, 1).condition(again);
        body.kernel("step", if is_cooperative { launch.cooperative() } else { launch }).map(drop)
    })?;
    Ok(graph)
}

#[test]
fn under_mps_a_cooperative_launch_is_refused_only_in_a_body() {
    with_driver("-DMPS=1", || {
        let gpu = Gpu::open(0).unwrap();
        assert!(gpu.properties().is_under_mps && !gpu.properties().allows_cooperative_bodies());
        let message = looping(&gpu, true).unwrap().instantiate(&gpu).unwrap_err().to_string();
        assert!(message.starts_with("node `step`: the GPU is shared through MPS"), "{message}");
        looping(&gpu, false).unwrap().instantiate(&gpu).unwrap();
    });
}

#[test]
fn without_mps_a_body_may_hold_a_cooperative_launch() {
    with_driver("", || {
        let gpu = Gpu::open(0).unwrap();
        assert!(gpu.properties().allows_cooperative_bodies());
        looping(&gpu, true).unwrap().instantiate(&gpu).unwrap();
    });
}

/// Whether `test` returns true in a fork of this process.
fn holds_in_a_fork(test: impl FnOnce() -> bool) -> bool {
    let mut status = 0;
    // SAFETY: the only other thread waits for this test, and the child leaves without unwinding into the harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
            libc::_exit(if matches!(outcome, Ok(true)) { 0 } else { 1 });
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    status == 0
}

#[test]
fn a_fork_is_refused_and_drops_what_it_inherited_without_a_call() {
    with_driver("", || {
        let gpu = Gpu::open(0).unwrap();
        let buffer = gpu.zeroed::<u32>(4).unwrap();
        let executable = looping(&gpu, false).unwrap().instantiate(&gpu).unwrap();
        assert!(holds_in_a_fork(move || {
            let outcomes = [executable.launch(), buffer.write(0, &[1]), Gpu::open(0).map(drop)];
            drop((executable, buffer, gpu));
            outcomes.iter().all(|outcome| *outcome == Err(Error::Forked))
        }));
        Gpu::open(0).expect("the parent keeps its GPU");
    });
}

#[test]
fn a_fork_from_before_the_driver_started_can_use_it() {
    with_driver("", || assert!(holds_in_a_fork(|| Gpu::open(0).is_ok())));
}

#[test]
fn a_fork_after_another_library_started_the_driver_is_told_to_spawn() {
    with_driver("", || {
        // SAFETY: the mock is on the search path.
        unsafe { cudarc::driver::sys::cuInit(0) };
        assert!(holds_in_a_fork(|| {
            assert_told(&["fork", "spawn"]);
            true
        }));
    });
}
