//! What RDMA needs of the process: pages that survive a fork, and threads near the device.

use std::sync::Once;

use super::objects::check;

/// Keeps registered pages with this process when it forks. It must come before a device is opened.
///
/// Before Linux 5.12 a fork makes them copy-on-write, after which the process and the device may see different pages.
/// libibverbs then leaves whole registered pages out of the child, so this crate registers only pages that hold nothing
/// else. On later kernels the call does nothing.
pub(super) fn prepare_for_fork() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        // SAFETY: it takes no arguments, and no other thread of this crate is in it.
        if let Err(cause) = check(unsafe { rdma_mummy_sys::ibv_fork_init() })
            // Without the library there is nothing to keep safe.
            && cause.raw_os_error() != Some(libc::EOPNOTSUPP)
        {
            log::warn!(
                "a fork may corrupt messages, since ibv_fork_init failed: {cause}; set RDMAV_FORK_SAFE=1 before \
                 the program starts"
            );
        }
    });
}

pub(super) fn page_size() -> usize {
    // SAFETY: it only reads a constant of the system.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).unwrap_or(4096)
}

/// Keeps this thread to those of `cores` that it may use already, unless they are fewer than `least`.
pub(super) fn keep_thread_to(cores: &[usize], least: usize) {
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: a set is plain bits, the calls get its size, and no core beyond it is looked up.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        let mut chosen = allowed;
        if libc::sched_getaffinity(0, size, &mut allowed) != 0 {
            return;
        }
        for &core in cores {
            if core < 8 * size && libc::CPU_ISSET(core, &allowed) {
                libc::CPU_SET(core, &mut chosen);
            }
        }
        if libc::CPU_COUNT(&chosen) as usize >= least {
            // If it is refused, the thread still runs.
            libc::sched_setaffinity(0, size, &chosen);
        }
    }
}
