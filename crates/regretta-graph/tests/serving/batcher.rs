use std::thread;
use std::time::{Duration, Instant};

use regretta_graph::{Batcher, Error, Pending};

/// Answers each item with itself and the size of its batch.
fn sizing(max_batch: usize, max_delay: Duration) -> Batcher<usize, (usize, usize)> {
    Batcher::new(max_batch, max_delay, |items: Vec<usize>| {
        Ok(items.iter().map(|&item| (item, items.len())).collect())
    })
    .unwrap()
}

#[test]
fn full_batches_start_at_once_and_each_thread_gets_its_own_results() {
    let batcher = sizing(4, Duration::MAX);
    thread::scope(|scope| {
        for thread in 0..8 {
            let batcher = &batcher;
            scope.spawn(move || {
                let pending: Vec<_> = (0..50)
                    .map(|index| (100 * thread + index, batcher.submit(100 * thread + index)))
                    .collect();
                pending.into_iter().for_each(|(item, pending)| assert_eq!(pending.wait(), Ok((item, 4))));
            });
        }
    });
}

#[test]
fn a_batch_that_does_not_fill_starts_after_the_delay_or_when_the_batcher_is_dropped() {
    let (delay, started) = (Duration::from_millis(30), Instant::now());
    assert_eq!(sizing(4, delay).submit(7).wait(), Ok((7, 1)));
    assert!(started.elapsed() >= delay);
    let batcher = sizing(4, Duration::MAX);
    let pending = [1, 2].map(|item| batcher.submit(item));
    drop(batcher);
    assert_eq!(pending.map(Pending::wait), [Ok((1, 2)), Ok((2, 2))]);
}

#[test]
fn a_batch_that_fails_panics_or_miscounts_costs_only_its_own_requests() {
    let run = |items: Vec<u8>| match items[0] {
        0 => Err(Error::NoDevice),
        1 => panic!("a bug"),
        2 => Ok(Vec::new()),
        _ => Ok(items),
    };
    let batcher = Batcher::new(1, Duration::ZERO, run).unwrap();
    let results = [0, 1, 2, 3].map(|item| batcher.submit(item).wait().map_err(|error| error.to_string()));
    let errors = [
        Error::NoDevice.to_string(),
        "a batch panicked: a bug".into(),
        "a batch of 1 items gave 0 results".into(),
    ];
    assert_eq!((&results[..3], &results[3]), (&errors.map(Err)[..], &Ok(3)));
    assert!(Batcher::new(0, Duration::ZERO, run).is_err());
}

#[test]
fn a_full_queue_gives_an_item_back_to_one_who_cannot_wait() {
    let (release, released) = std::sync::mpsc::channel::<()>();
    let held = move |items: Vec<usize>| {
        released.recv().unwrap_err();
        Ok::<_, Error>(items)
    };
    let batcher = Batcher::new(1, Duration::ZERO, held).unwrap();
    // One runs, and eight wait.
    let pending: Vec<_> = (0..9).map(|item| batcher.submit(item)).collect();
    assert_eq!(batcher.try_submit(9).err(), Some(9));
    drop(release);
    assert!(pending.into_iter().map(|pending| pending.wait().unwrap()).eq(0..9));
    assert_eq!(batcher.try_submit(9).unwrap().wait(), Ok(9));
}
