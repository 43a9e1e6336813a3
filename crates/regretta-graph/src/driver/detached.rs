//! Handles with no driver behind them, for tests of what is plain data. Such a context cannot be entered, so
//! nothing made from it reaches the driver.

use std::ptr::null_mut;
use std::sync::Arc;

use super::module::Signature;
use super::{Allocation, Context, Function, LoadedModule, RawEvent, Side};
use crate::Properties;
use crate::edges::Resource;

impl Context {
    pub(crate) fn detached() -> Arc<Self> {
        let properties = Properties {
            uuid: [0; 16],
            name: "detached".to_owned(),
            multiprocessors: 1,
            shared_bytes_per_block: 65_536,
            compute_capability: (7, 5),
            memory_bytes: 1 << 30,
            driver_version: (12, 4),
            max_priority: 5,
            is_under_mps: false,
        };
        Arc::new(Self {
            device: 0,
            raw: null_mut(),
            stream: null_mut(),
            properties,
            panic: Arc::default(),
            host_gate: Default::default(),
        })
    }
}

impl Allocation {
    pub(crate) fn detached(context: &Arc<Context>, side: Side, bytes: usize) -> Self {
        Self { context: context.clone(), side, address: 0, bytes, resource: Resource::new() }
    }
}

impl RawEvent {
    pub(crate) fn detached(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), raw: null_mut() }
    }
}

impl Function {
    pub(crate) fn detached(context: &Arc<Context>, parameter_bytes: &[usize]) -> Self {
        let signature = Signature {
            name: "k".to_owned(),
            parameter_bytes: parameter_bytes.to_vec(),
            max_threads: 512,
            max_shared_bytes: context.properties.shared_bytes_per_block,
        };
        let module = Arc::new(LoadedModule { context: context.clone(), raw: null_mut() });
        Self { module, raw: null_mut(), signature }
    }
}
