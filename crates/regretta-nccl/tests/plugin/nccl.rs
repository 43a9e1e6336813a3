//! NCCL's side of the interface. It shares no declaration with the plugin: functions are found by their places in
//! NCCL's tables, and properties by their offsets.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Mutex;

use libloading::Library;

pub(crate) type Pointer = *mut c_void;
pub(crate) type Handle = [u8; 128];
/// The error is an `ncclResult_t`.
pub(crate) type Outcome<T = ()> = Result<T, c_int>;

pub(crate) const VERSIONS: [u8; 5] = [12, 11, 10, 9, 8];

pub(crate) const INVALID_ARGUMENT: c_int = 4;
pub(crate) const INVALID_USAGE: c_int = 5;
pub(crate) const REMOTE_ERROR: c_int = 6;

pub(crate) const HOST: c_int = 1;
pub(crate) const CUDA: c_int = 2;

pub(crate) const NULL: Pointer = null_mut();
/// In `*request`, it marks a receive that a GPU watches.
pub(crate) const OPTIONAL: Pointer = without_provenance_mut(1);
/// In a result, before the call.
const RUBBISH: Pointer = without_provenance_mut(0xdead0);

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Name = 0,
    Init = 1,
    Devices = 2,
    GetProperties = 3,
    Listen = 4,
    Connect = 5,
    Accept = 6,
    RegMr = 7,
    RegMrDmaBuf = 8,
    DeregMr = 9,
    Isend = 10,
    Irecv = 11,
    Iflush = 12,
    Test = 13,
    CloseSend = 14,
    CloseRecv = 15,
    CloseListen = 16,
    Finalize = 20,
}

static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The lines so far, each after its level.
pub(crate) fn log() -> String {
    LOG.lock().unwrap().join("\n")
}

#[track_caller]
pub(crate) fn assert_logged(parts: &[&str]) {
    let log = log();
    assert!(log.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no {parts:?} in:\n{log}");
}

/// Stable Rust cannot define a variadic function, but Linux passes one more pointer just as it would to this.
unsafe extern "C" fn logger(
    level: c_int,
    _subsystems: c_ulong,
    _file: *const c_char,
    _line: c_int,
    format: *const c_char,
    text: *const c_char,
) {
    // SAFETY: a format is a string.
    assert_eq!(unsafe { CStr::from_ptr(format) }, c"%s");
    // SAFETY: so is what that format takes.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    LOG.lock().unwrap().push(format!("{} {text}", ["NONE", "VERSION", "WARN", "INFO"][level as usize]));
}

macro_rules! call {
    ($net:expr, $entry:expr $(, $argument:expr => $type:ty)*) => {{
        let (function, code);
        // SAFETY: the entry is a function with these parameters in this version.
        unsafe { function = std::mem::transmute::<Pointer, extern "C" fn($($type),*) -> c_int>($net.entry($entry as usize)) };
        code = function($($argument),*);
        if code == 0 { Ok(()) } else { Err(code) }
    }};
}

/// The plugin, as one communicator has it. Dropping it unloads the library, with no `finalize`.
pub(crate) struct Net {
    pub(crate) version: u8,
    /// That of the communicator's configuration.
    pub(crate) traffic_class: c_int,
    context: Pointer,
    table: *const Pointer,
    _library: Library,
}

impl Net {
    pub(crate) fn start(version: u8) -> Self {
        let mut net = Self::load(version);
        net.init().unwrap_or_else(|code| panic!("init gave {code}:\n{}", log()));
        net
    }

    pub(crate) fn load(version: u8) -> Self {
        let path = std::env::current_exe().unwrap().with_file_name("libnccl_net_regretta.so");
        // SAFETY: the library runs nothing as it is loaded.
        let library = unsafe { Library::new(path) }.unwrap();
        // SAFETY: the symbol is a table of pointers.
        let table = *unsafe { library.get(format!("ncclNetPlugin_v{version}")) }.unwrap();
        Self { version, traffic_class: -1, context: NULL, table, _library: library }
    }

    pub(crate) fn entry(&self, index: usize) -> Pointer {
        assert!(index < [19, 20, 20, 22, 22][usize::from(self.version) - 8]);
        // SAFETY: the table is that long.
        unsafe { *self.table.add(index) }
    }

    pub(crate) fn init(&mut self) -> Outcome {
        let logger = logger as Pointer;
        let mut traffic_class = self.traffic_class;
        match self.version {
            8 | 9 => call!(self, Entry::Init, logger => Pointer),
            10 => call!(self, Entry::Init, logger => Pointer, NULL => Pointer),
            _ => call!(self, Entry::Init, &mut self.context => *mut Pointer, 77 => u64,
                &mut traffic_class => *mut c_int, logger => Pointer, NULL => Pointer),
        }
    }

    /// Earlier versions have no such call.
    pub(crate) fn finalize(&self) {
        if self.version >= 11 {
            call!(self, Entry::Finalize, self.context => Pointer).unwrap();
        }
    }

    pub(crate) fn devices(&self) -> Outcome<c_int> {
        let mut count = -1;
        call!(self, Entry::Devices, &mut count => *mut c_int).map(|()| count)
    }

    /// Bytes that are not written are 0xee.
    pub(crate) fn properties(&self, device: c_int) -> Outcome<Vec<u8>> {
        let mut words = [0xeeee_eeee_eeee_eeee_u64; 20];
        call!(self, Entry::GetProperties, device => c_int, words.as_mut_ptr() => *mut u64)?;
        Ok(words.iter().flat_map(|word| word.to_ne_bytes()).collect())
    }

    pub(crate) fn listen(&self, device: c_int) -> Outcome<(Pointer, Handle)> {
        let mut room = [0xee_u8; 256];
        let mut listener = RUBBISH;
        let handle = room[1..].as_mut_ptr();
        match self.version {
            11.. => call!(self, Entry::Listen, self.context => Pointer, device => c_int, handle => *mut u8,
                &mut listener => *mut Pointer),
            _ => {
                call!(self, Entry::Listen, device => c_int, handle => *mut u8, &mut listener => *mut Pointer)
            }
        }?;
        assert!(room[129..].iter().all(|&byte| byte == 0xee), "the handle is too long");
        Ok((listener, room[1..129].try_into().unwrap()))
    }

    pub(crate) fn connect(&self, device: c_int, handle: &mut Handle) -> Outcome<Option<Pointer>> {
        let handle = handle.as_mut_ptr();
        let mut offload = NULL;
        let mut traffic_class = self.traffic_class;
        optional(RUBBISH, |result| match self.version {
            8 | 9 => call!(self, Entry::Connect, device => c_int, handle => *mut u8, result => *mut Pointer,
                &mut offload => *mut Pointer),
            10 => call!(self, Entry::Connect, device => c_int, &mut traffic_class => *mut c_int,
                handle => *mut u8, result => *mut Pointer, &mut offload => *mut Pointer),
            _ => call!(self, Entry::Connect, self.context => Pointer, device => c_int, handle => *mut u8,
                result => *mut Pointer, &mut offload => *mut Pointer),
        })
    }

    pub(crate) fn accept(&self, listener: Pointer) -> Outcome<Option<Pointer>> {
        let mut offload = NULL;
        optional(
            RUBBISH,
            |result| call!(self, Entry::Accept, listener => Pointer, result => *mut Pointer, &mut offload => *mut Pointer),
        )
    }

    pub(crate) fn close(&self, entry: Entry, thing: Pointer) {
        call!(self, entry, thing => Pointer).unwrap();
    }

    pub(crate) fn register(&self, end: Pointer, start: *mut u8, len: usize, kind: c_int) -> Outcome<Pointer> {
        let mut region = RUBBISH;
        call!(self, Entry::RegMr, end => Pointer, start => *mut u8, len => usize, kind => c_int,
            &mut region => *mut Pointer)?;
        Ok(region)
    }

    pub(crate) fn register_dma_buf(
        &self,
        end: Pointer,
        start: *mut u8,
        len: usize,
        offset: u64,
        fd: c_int,
    ) -> Outcome<Pointer> {
        let mut region = RUBBISH;
        call!(self, Entry::RegMrDmaBuf, end => Pointer, start => *mut u8, len => usize, CUDA => c_int,
            offset => u64, fd => c_int, &mut region => *mut Pointer)?;
        Ok(region)
    }

    pub(crate) fn deregister(&self, end: Pointer, region: Pointer) -> Outcome {
        call!(self, Entry::DeregMr, end => Pointer, region => Pointer)
    }

    pub(crate) fn isend(
        &self,
        end: Pointer,
        start: *mut u8,
        len: isize,
        region: Pointer,
    ) -> Outcome<Option<Pointer>> {
        optional(RUBBISH, |request| match self.version {
            8 => {
                call!(self, Entry::Isend, end => Pointer, start => *mut u8, len as c_int => c_int, 3 => c_int,
                region => Pointer, request => *mut Pointer)
            }
            9 => call!(self, Entry::Isend, end => Pointer, start => *mut u8, len => isize, 3 => c_int,
                region => Pointer, request => *mut Pointer),
            _ => call!(self, Entry::Isend, end => Pointer, start => *mut u8, len => isize, 3 => c_int,
                region => Pointer, NULL => Pointer, request => *mut Pointer),
        })
    }

    /// `before` is what `*request` holds on the way in.
    pub(crate) fn irecv(
        &self,
        end: Pointer,
        start: *mut u8,
        len: isize,
        region: Pointer,
        before: Pointer,
    ) -> Outcome<Option<Pointer>> {
        optional(before, |request| match self.version {
            8 => call!(self, Entry::Irecv, end => Pointer, 1 => c_int, &start => &*mut u8,
                &[len as c_int, -1] => &[c_int; 2], &3 => &c_int, &region => &Pointer, request => *mut Pointer),
            9 => call!(self, Entry::Irecv, end => Pointer, 1 => c_int, &start => &*mut u8, &len => &isize,
                &3 => &c_int, &region => &Pointer, request => *mut Pointer),
            _ => call!(self, Entry::Irecv, end => Pointer, 1 => c_int, &start => &*mut u8, &len => &isize,
                &3 => &c_int, &region => &Pointer, &NULL => &Pointer, request => *mut Pointer),
        })
    }

    pub(crate) fn iflush(&self, end: Pointer, start: *mut u8, region: Pointer) -> Outcome<Option<Pointer>> {
        optional(RUBBISH, |request| {
            call!(self, Entry::Iflush, end => Pointer, 1 => c_int, &start => &*mut u8, &1 => &c_int,
                &region => &Pointer, request => *mut Pointer)
        })
    }

    /// The size, once it is done.
    pub(crate) fn test(&self, request: Pointer) -> Outcome<Option<usize>> {
        let mut done = -1;
        let mut size = -1;
        call!(self, Entry::Test, request => Pointer, &mut done => *mut c_int, &mut size => *mut c_int)?;
        Ok((done != 0).then(|| size.try_into().unwrap()))
    }

    pub(crate) fn test_without_size(&self, request: Pointer) -> Outcome<Option<()>> {
        let mut done = -1;
        call!(self, Entry::Test, request => Pointer, &mut done => *mut c_int, NULL => Pointer)?;
        Ok((done != 0).then_some(()))
    }
}

/// Runs a call whose result may be null.
fn optional(before: Pointer, call: impl FnOnce(*mut Pointer) -> Outcome) -> Outcome<Option<Pointer>> {
    let mut result = before;
    let outcome = call(&mut result);
    assert!(result.is_null() || (outcome.is_ok() && result != before), "the result is {result:?}");
    outcome.map(|()| (!result.is_null()).then_some(result))
}
