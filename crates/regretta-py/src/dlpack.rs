//! Arrays in a GPU's memory, out to other libraries and in from them, through DLPack.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice};
use dlpark::metadata::Dynamic;
use dlpark::python::{ExportRequest, from_dlpack};
use dlpark::{DlpackElement, DlpackFlags, Managed, ManagedTensorBase};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use regretta::depth::{Float, GpuValues};
use regretta::holdem::Combo;
use regretta_graph::Buffer;

/// An array on a GPU, for `from_dlpack` of PyTorch, JAX or CuPy.
#[pyclass(frozen, module = "regretta")]
pub(crate) struct GpuArray {
    /// It keeps the memory alive, here and in every tensor that was made of this array.
    owner: Arc<dyn Any + Send + Sync>,
    address: usize,
    device: DLDevice,
    element: DLDataType,
    shape: Vec<usize>,
}

impl GpuArray {
    /// No work on the `buffer` may be under way, since no consumer's stream is made to wait.
    pub(crate) fn new<T: Pod + DlpackElement>(
        buffer: &Arc<Buffer<T>>,
        ordinal: usize,
        shape: &[usize],
    ) -> Self {
        assert_eq!(buffer.len(), shape.iter().product::<usize>());
        Self {
            owner: buffer.clone(),
            address: buffer.address() as usize,
            device: DLDevice::cuda(ordinal as i32),
            element: T::DTYPE,
            shape: shape.into(),
        }
    }

    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let tensor = Dynamic::compact(self.shape.as_slice()).initialize_as(Box::new(self.owner.clone()));
        let mut tensor = tensor.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        tensor.set_data(self.address as *mut c_void).set_dtype(self.element).set_device(self.device);
        // SAFETY: the tensor owns a buffer of this type and length at this address.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl GpuArray {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.device.device_type.0, self.device.device_id)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        request.export_zero_copy(py, self.device, DlpackFlags::empty(), || self.export(), || self.export())
    }

    fn __repr__(&self) -> String {
        format!("<GpuArray {:?} on cuda:{}; take it with from_dlpack>", self.shape, self.device.device_id)
    }
}

/// Takes a leaf function's values from a `capsule` of DLPack.
pub(crate) fn values(capsule: &Bound<'_, PyAny>, ordinal: usize, leaves: usize) -> PyResult<GpuValues> {
    let faulty = |error: dlpark::tensor::Error| PyBufferError::new_err(error.to_string());
    let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
    let tensor = imported.validate().map_err(faulty)?;
    if tensor.device() != DLDevice::cuda(ordinal as i32) {
        return Err(PyValueError::new_err(format!("the leaf function's values must be on cuda:{ordinal}")));
    }
    let shape = [leaves as i64, 2, Combo::COUNT as i64];
    if tensor.shape() != shape {
        let message = format!("the leaf function must return the shape {shape:?}, not {:?}", tensor.shape());
        return Err(PyValueError::new_err(message));
    }
    let element = tensor.dtype();
    let float = match (element.code, element.bits, element.lanes) {
        (DLDataTypeCode::FLOAT, 16, 1) => Float::F16,
        (DLDataTypeCode::BFLOAT, 16, 1) => Float::Bf16,
        (DLDataTypeCode::FLOAT, 32, 1) => Float::F32,
        (DLDataTypeCode::FLOAT, 64, 1) => Float::F64,
        _ => {
            return Err(PyTypeError::new_err(
                "the leaf function's values must be floats of 16, 32 or 64 bits",
            ));
        }
    };
    let strides = tensor.strides_or_compact().map_err(faulty)?;
    let strides = [strides[0], strides[1], strides[2]];
    let address = tensor.data_ptr().addr() as u64 + tensor.byte_offset();
    // SAFETY: DLPack promises such elements on this device, until the tensor is dropped.
    Ok(unsafe { GpuValues::foreign(address, float, leaves, strides, imported) })
}
