use regretta_graph::{Error, Gpu, Result};

#[test]
#[ignore = "needs a GPU"]
fn reads_and_writes_start_at_their_offset() -> Result<()> {
    let buffer = Gpu::open(0)?.zeroed::<f64>(5)?;
    buffer.write(2, &[1.5, 2.5])?;
    buffer.write(5, &[])?;
    let mut tail = [9.0; 4];
    buffer.read(1, &mut tail)?;
    assert_eq!(tail, [0.0, 1.5, 2.5, 0.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn running_out_of_memory_is_named_and_leaves_the_gpu_usable() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let all = gpu.properties().memory_bytes;
    assert!((1..all).contains(&gpu.free_bytes()?));
    assert!(matches!(gpu.zeroed::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    // Windows lets a GPU overflow into the host's memory.
    if !cfg!(windows) {
        let (error, expected) =
            (gpu.zeroed::<u8>(all as usize).unwrap_err(), format!("allocating {all} bytes"));
        assert!(matches!(&error, Error::OutOfMemory { operation, .. } if *operation == expected), "{error}");
    }
    assert_eq!(gpu.upload(&[7_u8])?.to_vec()?, [7]);
    Ok(())
}
