//! An open port with its protection domain, which every queue and every registration is made from.

use std::sync::Arc;

use super::objects::Domain;
use super::port::Port;
use crate::Result;

#[derive(Clone)]
pub(super) struct OpenPort {
    pub(super) port: Port,
    pub(super) domain: Arc<Domain>,
}

impl OpenPort {
    pub(super) fn new(port: Port) -> Result<Self> {
        Ok(Self { domain: Arc::new(Domain::new(&port.context)?), port })
    }
}
