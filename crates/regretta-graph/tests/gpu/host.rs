use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use regretta_graph::{Error, Graph, Result};

use crate::both_ways;

#[test]
#[ignore = "needs a GPU"]
fn a_host_node_works_on_pinned_memory_between_two_copies() -> Result<()> {
    both_ways(|rig, prepare| {
        let (x, pinned, mut graph) = (rig.gpu.upload(&[1_u32, 2, 3])?, rig.gpu.pinned(3)?, Graph::new());
        graph.copy("down", &x, &pinned)?;
        graph.host("reverse", &pinned, |elements| elements.reverse())?;
        graph.host("nothing", &pinned.slice(..0)?, |elements| assert!(elements.is_empty()))?;
        graph.kernel("add", rig.axpy_on(10, &pinned, &x, 3))?;
        graph.copy("up", &pinned.slice(..1)?, &x.slice(2..)?)?;
        prepare(graph)?()?;
        assert_eq!((pinned.to_vec()?, x.to_vec()?), (vec![3, 2, 1], vec![31, 22, 3]));
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn the_host_never_sees_pinned_memory_half_written_whoever_launches() -> Result<()> {
    both_ways(|rig, prepare| {
        let (pinned, mut graph) = (rig.gpu.pinned::<u32>(1 << 16)?, Graph::new());
        graph.host("count", &pinned, |elements| elements.iter_mut().for_each(|element| *element += 1))?;
        let run = prepare(graph)?;
        thread::scope(|scope| {
            let launcher = scope.spawn(|| {
                (0..200).try_for_each(|_| run().map(|()| thread::sleep(Duration::from_micros(100))))
            });
            while !launcher.is_finished() {
                let seen = pinned.to_vec()?;
                assert!(seen.iter().all(|&element| element == seen[0]));
            }
            launcher.join().unwrap()
        })?;
        assert_eq!(pinned.to_vec()?[0], 200);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_panic_in_a_callback_is_reported_once_and_the_gpu_goes_on() -> Result<()> {
    both_ways(|rig, prepare| {
        let (x, mut graph) = (rig.gpu.zeroed(1)?, Graph::new());
        graph.callback("log", || panic!("a bug"))?;
        graph.fill("after", &x, 7_u32)?;
        prepare(graph)?()?;
        let error = rig.gpu.synchronize().unwrap_err();
        assert!(
            matches!(&error, Error::CallbackPanicked { node, message, .. } if node == "log" && message == "a bug"),
            "{error}"
        );
        assert_eq!(x.to_vec()?, [7]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_callback_that_uses_or_drops_a_buffer_does_not_hang() -> Result<()> {
    both_ways(|rig, prepare| {
        let (buffer, (sender, receiver), mut graph) =
            (Mutex::new(Some(rig.gpu.zeroed::<u32>(1)?)), mpsc::channel(), Graph::new());
        graph.callback("meddle", move || {
            sender.send(buffer.lock().unwrap().take().unwrap().to_vec()).unwrap()
        })?;
        prepare(graph)?()?;
        rig.gpu.synchronize()?;
        assert!(matches!(receiver.recv().unwrap(), Err(Error::Forbidden { inside: "a host callback", .. })));
        // Another thread frees the buffer, and a leak check must find that done.
        thread::sleep(Duration::from_millis(100));
        Ok(())
    })
}
