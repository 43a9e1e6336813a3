//! A host whose RDMA devices are those of `libibverbs.c`. The NCCL plugin's tests use it too.

#![allow(dead_code, reason = "each crate's tests use a part")]

use std::ffi::{CStr, c_char, c_int};
use std::ops::Range;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

const LIBRARY: &str = "libibverbs.so.1";

/// Of `enum ibv_event_type` and `enum ibv_wc_status`.
pub(crate) const DEVICE_FATAL: c_int = 8;
pub(crate) const PORT_ERROR: c_int = 10;
pub(crate) const RETRIES_EXCEEDED: c_int = 12;

/// The variables that give a new process `devices`, such as `mlx5_0:ndr,mlx5_1:roce`, with its sysfs in `root`.
///
/// The n-th device, from 1, has the GUID 0xa0b0c000 + n. The first has the PCI address 0000:90:00.0, the second
/// 0000:80:00.0, and so on down.
pub(crate) fn variables(root: &Path, devices: &str) -> [(&'static str, String); 3] {
    for (index, device) in devices.split_terminator(',').enumerate() {
        let pci = root.join(format!("devices/pci0000:00/0000:{}0:00.0", 9 - index));
        let folder = root.join("class/infiniband").join(device.split_once(':').unwrap().0);
        fs::create_dir_all(&pci).unwrap();
        fs::create_dir_all(&folder).unwrap();
        symlink(pci, folder.join("device")).unwrap();
    }
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| compile(root));
    [
        ("LD_LIBRARY_PATH", folder.display().to_string()),
        ("SYSFS_PATH", root.display().to_string()),
        ("MOCK_DEVICES", devices.into()),
    ]
}

/// Gives the library's folder.
fn compile(scratch: &Path) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(concat!("mock-verbs-", env!("CARGO_PKG_NAME")));
    fs::create_dir_all(&folder).unwrap();
    let source = scratch.join("libibverbs.c");
    fs::write(&source, include_str!("libibverbs.c")).unwrap();
    // Another run of the tests may have the library open.
    let draft = folder.join(std::process::id().to_string());
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wl,-Bsymbolic", &format!("-Wl,-soname,{LIBRARY}")]);
    let status = compiler.arg(source).arg("-o").arg(&draft).status().unwrap();
    assert!(status.success(), "the mock needs a C compiler and the headers of libibverbs-dev");
    fs::rename(draft, folder.join(LIBRARY)).unwrap();
    folder
}

// The rest is for the new process.

pub(crate) fn sysfs() -> PathBuf {
    env::var_os("SYSFS_PATH").unwrap().into()
}

pub(crate) fn write_sysfs(path: &str, text: &str) {
    let path = sysfs().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub(crate) fn load_peer_memory_module() {
    write_sysfs("module/nvidia_peermem/version", "580.65.06\n");
}

/// The lines that the mock has written so far which start with `call`.
pub(crate) fn trace(call: &str) -> Vec<String> {
    let text = fs::read_to_string(sysfs().join("trace")).unwrap_or_default();
    text.lines().filter(|line| line.starts_with(call)).map(Into::into).collect()
}

/// The same, sorted and without repeats.
pub(crate) fn distinct(call: &str) -> Vec<String> {
    trace(call).into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub(crate) fn raise_event(device: &CStr, event: c_int, port: c_int) {
    function::<extern "C" fn(*const c_char, c_int, c_int)>("mock_raise_event")(device.as_ptr(), event, port);
}

/// From now on each write and read fails with `status`, or with 0 none does.
pub(crate) fn fail_requests(status: c_int, vendor_error: c_int) {
    function::<extern "C" fn(c_int, c_int)>("mock_fail_requests")(status, vendor_error);
}

/// Gives the address of the GPU's memory. The process dies if the CPU touches it.
pub(crate) fn make_gpu(contents: &[u8]) -> *mut u8 {
    function::<extern "C" fn(*const u8, usize) -> *mut u8>("mock_make_gpu")(contents.as_ptr(), contents.len())
}

/// What a running kernel would see. What the device has written shows only after a flush.
pub(crate) fn read_gpu(range: Range<usize>) -> Vec<u8> {
    let mut bytes = vec![0; range.len()];
    function::<extern "C" fn(usize, *mut u8, usize)>("mock_read_gpu")(
        range.start,
        bytes.as_mut_ptr(),
        bytes.len(),
    );
    bytes
}

fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the mock runs nothing as it is loaded, it is never unloaded, and the callers give each function's type.
    unsafe { *Box::leak(Box::new(libloading::Library::new(LIBRARY).unwrap())).get(name).unwrap() }
}
