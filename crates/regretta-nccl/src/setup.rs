//! Listens, connects and accepts, without waiting for a peer.

use std::ffi::c_int;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use regretta_net::{Connecting, DataPath, Listener, Transport};

use crate::connection::{Connection, End};
use crate::devices::TrafficClass;
use crate::failure::Result;
use crate::handle::Handle;
use crate::registry::{self, Key, Owner};
use crate::{discovery, lock};

/// What NCCL has told of the communicator that makes a call.
#[derive(Clone, Copy)]
pub(crate) struct Communicator {
    pub(crate) owner: Owner,
    pub(crate) class: TrafficClass,
}

impl Communicator {
    /// Gives the context that NCCL passes from now on.
    pub(crate) fn open(class: TrafficClass) -> Key {
        registry::insert(None, class)
    }

    pub(crate) fn find(context: Owner) -> Self {
        let class = registry::get::<TrafficClass>(context, "communicator").ok().and_then(|class| *class);
        Self { owner: context, class }
    }
}

struct Listening {
    listener: Mutex<Listener>,
    transport: Arc<Transport>,
    owner: Owner,
}

struct Attempt {
    connecting: Mutex<Option<Connecting>>,
    transport: Arc<Transport>,
}

pub(crate) fn listen(communicator: Communicator, device: c_int) -> Result<(Key, Handle)> {
    let Communicator { owner, class } = communicator;
    let transport = discovery::get(device)?.transport(class)?;
    let listener = transport.listen(0)?;
    let handle = Handle::new(listener.address());
    Ok((registry::insert(owner, Listening { listener: listener.into(), transport, owner }), handle))
}

/// Starts an attempt, or looks at the one that the handle notes. Gives the connection once it stands.
pub(crate) fn connect(communicator: Communicator, device: c_int, handle: &mut Handle) -> Result<Option<Key>> {
    let Communicator { owner, class } = communicator;
    let peer = handle.address()?;
    let Some(key) = handle.attempt() else {
        let transport = discovery::get(device)?.transport(class)?;
        let connecting = Mutex::new(Some(transport.start_connect(peer)?));
        handle.set_attempt(Some(registry::insert(owner, Attempt { connecting, transport })));
        return Ok(None);
    };
    let attempt = registry::get::<Attempt>(Some(key), "connection attempt")?;
    let Some(connecting) = lock(&attempt.connecting).take_if(Connecting::is_done) else { return Ok(None) };
    handle.set_attempt(None);
    registry::remove(key);
    let copies = discovery::get(device)?.data_path == DataPath::Udp;
    let end = End::Sending { sender: connecting.wait()?, backlog: Arc::default(), copies };
    Ok(Some(registry::insert(owner, Connection::new(end, attempt.transport.clone()))))
}

/// Gives a connection if one has come.
pub(crate) fn accept(listener: Option<Key>) -> Result<Option<Key>> {
    let listening = registry::get::<Listening>(listener, "listener")?;
    let receiver = lock(&listening.listener).accept_within(Duration::ZERO)?;
    let connection =
        receiver.map(|receiver| Connection::new(End::Receiving(receiver), listening.transport.clone()));
    Ok(connection.map(|connection| registry::insert(listening.owner, connection)))
}
