//! Loaded PTX and the functions in it.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use super::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUresult};
use super::{Context, Handle, check, describe};
use crate::{Error, Result};

const LOG_BYTES: usize = 16 * 1024;

#[derive(Debug)]
pub(crate) struct LoadedModule {
    pub(super) context: Arc<Context>,
    pub(super) raw: sys::CUmodule,
}

// SAFETY: the driver lets any thread use a module, once its context is current there.
unsafe impl Send for LoadedModule {}
// SAFETY: as above; the driver serialises concurrent calls on it.
unsafe impl Sync for LoadedModule {}

impl LoadedModule {
    pub(crate) fn new(context: &Arc<Context>, ptx: &str) -> Result<Self> {
        // The driver would take text that starts like an ELF file for a cubin, and follow offsets in it.
        let text = CString::new(ptx).ok().filter(|_| !ptx.starts_with("\x7fELF"));
        let text = text.ok_or_else(|| Error::InvalidPtx { log: "it is binary data, not text".to_owned() })?;

        let _current = context.enter()?;
        let mut log = vec![0_u8; LOG_BYTES];
        let mut options =
            [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // The size goes in the pointer itself. The last byte is held back so that the log ends in a NUL.
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES - 1)];
        let mut raw = ptr::null_mut();
        // SAFETY: the text ends in a NUL, there is a value for each option, and the log has the stated size.
        let result = unsafe {
            let (image, count) = (text.as_ptr().cast(), options.len() as u32);
            sys::cuModuleLoadDataEx(&mut raw, image, count, options.as_mut_ptr(), values.as_mut_ptr())
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        match result {
            CUresult::CUDA_SUCCESS => Ok(Self { context: context.clone(), raw }),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                Err(Error::OutOfMemory { operation: "loading PTX".to_owned() })
            }
            _ => Err(Error::InvalidPtx { log: format!("{}\n{log}", describe(result)).trim_end().to_owned() }),
        }
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        let raw = Handle(self.raw);
        self.context.when_idle(move || {
            // SAFETY: every function holds its module, so none is left, and earlier launches have ended.
            unsafe { sys::cuModuleUnload(raw.get()) };
        });
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(super) module: Arc<LoadedModule>,
    pub(super) raw: sys::CUfunction,
    pub(super) signature: Signature,
}

/// What a launch must fit. It is read once, so that validation needs no driver.
#[derive(Debug)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) parameter_bytes: Vec<usize>,
    pub(crate) max_threads: u32,
    pub(crate) max_shared_bytes: u32,
}

// SAFETY: the driver lets any thread use a function, once its context is current there.
unsafe impl Send for Function {}
// SAFETY: as above; the driver serialises concurrent calls on it.
unsafe impl Sync for Function {}

impl Function {
    pub(crate) fn new(module: &Arc<LoadedModule>, name: &str, parameters: usize) -> Result<Self> {
        let _current = module.context.enter()?;
        let operation = format_args!("declaring kernel `{name}`");
        let (mut raw, c_name) = (ptr::null_mut(), CString::new(name).unwrap_or_default());
        // SAFETY: the module is loaded, the name ends in a NUL, and the driver writes one handle.
        check(unsafe { sys::cuModuleGetFunction(&mut raw, module.raw, c_name.as_ptr()) }, operation)?;

        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the function is valid, and the driver writes one integer.
            check(unsafe { sys::cuFuncGetAttribute(&mut value, attribute, raw) }, operation)?;
            Ok(value as u32)
        };
        let max_threads = attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let static_bytes = attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let max_shared_bytes = module.context.properties.shared_bytes_per_block.saturating_sub(static_bytes);
        // This only lifts a limit, and lifting it all the way means that no launch can lower it under another.
        let limit = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is valid.
        check(unsafe { sys::cuFuncSetAttribute(raw, limit, max_shared_bytes as i32) }, operation)?;

        let mut parameter_bytes = vec![0; parameters];
        for (index, size) in parameter_bytes.iter_mut().enumerate() {
            let mut offset = 0;
            // SAFETY: the function is valid, and the driver writes two sizes.
            check(unsafe { sys::cuFuncGetParamInfo(raw, index, &mut offset, size) }, operation)?;
        }
        let signature = Signature { name: name.to_owned(), parameter_bytes, max_threads, max_shared_bytes };
        Ok(Self { module: module.clone(), raw, signature })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.module.context
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.signature
    }

    pub(crate) fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<u32> {
        let _current = self.context().enter()?;
        let (mut blocks, threads, shared_bytes) = (0, threads as i32, shared_bytes as usize);
        // SAFETY: the function is valid, and the driver writes one integer.
        let result = unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, self.raw, threads, shared_bytes)
        };
        check(result, format_args!("finding the occupancy of kernel `{}`", self.signature.name))?;
        Ok(blocks as u32 * self.context().properties.multiprocessors)
    }
}
