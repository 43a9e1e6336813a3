//! Loaded PTX, and the declaration of its kernels.

use std::fmt;
use std::sync::Arc;

use crate::driver::{Context, Function, LoadedModule, MAX_PARAMETERS};
use crate::entries::{Entry, entries};
use crate::{Error, Launch, Result, early};

/// Compiled PTX. It stays loaded as long as any of its kernels is in use.
#[derive(Clone, Debug)]
pub struct Module {
    loaded: Arc<LoadedModule>,
    entries: Arc<[Entry]>,
}

impl Module {
    pub(crate) fn load(context: &Arc<Context>, ptx: &str) -> Result<Self> {
        let ptx = early::enabled(ptx, context.properties().compute_capability);
        Ok(Self { loaded: Arc::new(LoadedModule::new(context, &ptx)?), entries: entries(&ptx).into() })
    }

    /// Declares a kernel, with the check that each of its launches must pass when it is added to a graph or
    /// updated.
    ///
    /// The launch's shape and the number and sizes of its arguments are checked first. The `expect_`
    /// methods of [`Launch`] cover what `check` usually has left to do.
    ///
    /// # Safety
    ///
    /// In every launch that `check` accepts, the kernel must read only within its buffers, write only
    /// within those passed with [`Launch::writes`], and get its conditions from [`Launch::condition`] and
    /// its graphs from [`Launch::graph`].
    ///
    /// `check` cannot see what buffers hold: if the kernel takes indices from one, the caller must keep them
    /// in range. A kernel that calls `regretta_graph::start_early` must keep that function's rules.
    #[allow(unsafe_code)]
    pub unsafe fn kernel(
        &self,
        name: &str,
        check: impl Fn(&Launch) -> Result<(), String> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        let refuse = |problem| Err(Error::InvalidKernel { kernel: name.to_owned(), problem });
        let Some(&Entry { parameters, starts_early, .. }) =
            self.entries.iter().find(|entry| entry.name == name)
        else {
            let names: Vec<_> = self.entries.iter().map(|entry| entry.name.as_str()).collect();
            return refuse(format!("not in the module, whose kernels are [{}]", names.join(", ")));
        };
        if parameters > MAX_PARAMETERS {
            return refuse(format!("has {parameters} parameters; at most {MAX_PARAMETERS} are supported"));
        }
        Ok(Kernel { starts_early, ..Kernel::new(Function::new(&self.loaded, name, parameters)?, check) })
    }
}

type Check = dyn Fn(&Launch) -> Result<(), String> + Send + Sync;

/// A declared kernel, from [`Module::kernel`]. Cheap to clone.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) function: Arc<Function>,
    pub(crate) check: Arc<Check>,
    pub(crate) starts_early: bool,
}

impl Kernel {
    pub(crate) fn new(
        function: Function,
        check: impl Fn(&Launch) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { function: Arc::new(function), check: Arc::new(check), starts_early: false }
    }

    /// The name in the PTX.
    pub fn name(&self) -> &str {
        &self.function.signature().name
    }

    /// Whether it calls `regretta_graph::start_early` before anything else, on a GPU that has programmatic edges.
    pub fn starts_early(&self) -> bool {
        self.starts_early
    }

    /// The most threads in a block, given the kernel's registers and launch bounds.
    pub fn max_threads(&self) -> u32 {
        self.function.signature().max_threads
    }

    /// The most dynamic shared memory of a block: the GPU's limit less the kernel's static share.
    pub fn max_shared_bytes(&self) -> u32 {
        self.function.signature().max_shared_bytes
    }

    /// How many such blocks fit on the whole GPU at once, which bounds a cooperative launch. It is 0 for a
    /// block that cannot run at all.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<u32> {
        if !(1..=self.max_threads()).contains(&threads) || shared_bytes > self.max_shared_bytes() {
            return Ok(0);
        }
        self.function.resident_blocks(threads, shared_bytes)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
