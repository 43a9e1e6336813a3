//! Holds a launch to its kernel.

use crate::{Error, Launch, Result, Shape};

/// The limits of every GPU: on a grid's x dimension, which we hold the whole grid to; on its others; and on a block's z.
const MAX_BLOCKS: u32 = i32::MAX as u32;
const MAX_GRID_SIDE: u32 = 65_535;
const MAX_BLOCK_DEPTH: u32 = 64;

/// A launch that fits its kernel's signature and passed its check. The driver layer takes no other.
#[derive(Debug)]
pub(crate) struct CheckedLaunch(Launch);

impl CheckedLaunch {
    pub(crate) fn new(node: &str, launch: Launch) -> Result<Self> {
        let kernel = &launch.kernel;
        let refuse = |problem| Error::node(node, format!("kernel `{}`: {problem}", kernel.name()));
        check_shape(&launch).and_then(|()| check_arguments(&launch)).map_err(refuse)?;

        let Shape { blocks, threads, shared_bytes, cooperative, .. } = launch.shape();
        if cooperative {
            let resident = kernel.resident_blocks(threads, shared_bytes)?;
            if blocks > resident {
                return Err(refuse(format!("{blocks} cooperative blocks, but only {resident} fit at once")));
            }
        }
        (kernel.check)(&launch).map_err(refuse)?;
        Ok(Self(launch))
    }

    pub(crate) fn get(&self) -> &Launch {
        &self.0
    }
}

fn check_shape(launch: &Launch) -> Result<(), String> {
    let Shape { blocks, threads, grid, block, shared_bytes, .. } = launch.shape();
    let limits = [
        ("blocks", blocks, 1, MAX_BLOCKS),
        ("threads in a block", threads, 1, launch.kernel.max_threads()),
        ("blocks along y", grid[1], 1, MAX_GRID_SIDE),
        ("blocks along z", grid[2], 1, MAX_GRID_SIDE),
        ("threads along z", block[2], 1, MAX_BLOCK_DEPTH),
        ("bytes of dynamic shared memory", shared_bytes, 0, launch.kernel.max_shared_bytes()),
    ];
    for (what, asked, least, most) in limits {
        if !(least..=most).contains(&asked) {
            return Err(format!("{asked} {what}, but it takes {least} to {most}"));
        }
    }
    Ok(())
}

fn check_arguments(launch: &Launch) -> Result<(), String> {
    let (arguments, sizes) = (launch.arguments(), &launch.kernel.function.signature().parameter_bytes);
    if arguments.len() != sizes.len() {
        return Err(format!("{} arguments, but it takes {}", arguments.len(), sizes.len()));
    }
    for (index, (argument, &size)) in arguments.iter().zip(sizes).enumerate() {
        let given = argument.parameter_bytes();
        if given != size {
            return Err(format!("argument {index} has {given} bytes, but its parameter has {size}"));
        }
    }
    Ok(())
}
