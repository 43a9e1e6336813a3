use super::world::{Details, Notice, World};
use super::*;
use crate::DataPath;

fn small(pattern: Pattern) -> Scenario {
    Scenario { leaves: 4, hosts_per_leaf: 4, spines: 4, ..Scenario::new(pattern) }
}

fn writes() -> Config {
    Config::default().data_path(DataPath::Uc)
}

fn slowest(scenario: &Scenario, config: &Config) -> f64 {
    scenario.run(config).unwrap().goodputs[0] / scenario.link_rate as f64
}

#[test]
fn every_message_arrives_once_and_intact_under_all_faults() {
    let mut total = Stats::default();
    (0..60).for_each(|seed| total.add(stress::run(seed).unwrap()));
    assert_eq!(total.messages, 60 * 4 * 700);
    assert!(total.losses > 10_000 && total.path_failures > 100, "the faults must bite: {total:?}");
}

#[test]
fn the_checks_catch_a_receiver_that_keeps_its_old_queue_pairs() {
    let late_write =
        |seed| stress::run_with(seed, true).is_err_and(|error| error.to_string().contains("not its own"));
    assert!((0..100).any(late_write));
}

#[test]
fn a_run_follows_from_its_seed() {
    let scenario = Scenario { messages: 4, loss: 0.01, reordering: 0.01, ..small(Pattern::Permutation) };
    let run = |seed| Scenario { seed, ..scenario.clone() }.run(&writes()).unwrap();
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_lone_chunk_takes_as_long_as_the_links_say() {
    let scenario = Scenario { senders: 1, messages: 1, ..small(Pattern::Incast) };
    let latency = scenario.run(&writes()).unwrap().idle_latency.unwrap().as_nanos();
    // Four links of 1 µs; eight packets of 4,178 bytes leave the host, and the last is stored at three switches.
    let on_the_wire = 4000 + (8 + 3) * 4178 * 8 / 400;
    assert!((on_the_wire + 100..=on_the_wire + 201).contains(&latency), "{latency} ns");
}

#[test]
fn spraying_fills_a_fabric_on_which_single_paths_collide() {
    let scenario = small(Pattern::Permutation);
    for config in [writes(), Config::default()] {
        assert!((0.85..0.98).contains(&slowest(&scenario, &config)));
    }
    assert!(slowest(&scenario, &writes().paths(1)) < 0.5);
    assert!(slowest(&scenario, &writes().path_choice_named("single").unwrap()) < 0.5);
}

#[test]
fn the_other_patterns_run_near_line_rate_with_every_congestion_control() {
    for name in ["cubic", "swift", "eqds"] {
        let config = writes().congestion_control_named(name).unwrap();
        let all_to_all = Scenario { messages: 8, ..small(Pattern::AllToAll) };
        for scenario in [all_to_all, Scenario { messages: 8, ..small(Pattern::AllReduce) }] {
            let share = slowest(&scenario, &config);
            assert!((0.7..0.98).contains(&share), "{name}, {:?}: {share}", scenario.pattern);
        }
    }
}

#[test]
fn eqds_keeps_up_with_a_ring_whose_data_comes_just_in_time() {
    // Four short messages go round, so a step that waits a round trip for its grant halves the rate.
    let share = slowest(&small(Pattern::AllReduce), &writes().congestion_control_named("eqds").unwrap());
    assert!(share > 0.8, "{share}");
}

#[test]
fn senders_of_less_than_a_chunk_a_round_trip_leave_a_slow_spine() {
    const FLOWS: usize = 16;
    const CHUNK: u64 = 32 << 10;
    let delay = Duration::from_micros(60);
    let mut world = World::new(&small(Pattern::Permutation), &writes(), Details::default());
    world.spine(0).delay = fabric::picos(delay);
    for from in 0..FLOWS {
        world.connect(from, (from + 4) % FLOWS);
    }
    // Every flow sends a chunk. Gives how many of them crossed the slow spine.
    let mut round = || {
        (0..FLOWS).for_each(|flow| world.post(flow, CHUNK));
        world.set_alarm(3 * delay, 0);
        while !matches!(world.next().unwrap(), Notice::Alarm(_)) {}
        let start = world.now();
        (0..FLOWS).for_each(|flow| world.send(flow, CHUNK));
        let mut arrivals = Vec::new();
        while arrivals.len() < FLOWS {
            if let Notice::Received { .. } = world.next().unwrap() {
                arrivals.push(world.now() - start);
            }
        }
        arrivals.iter().filter(|&&time| time > delay).count()
    };
    let slow: Vec<usize> = (0..200).map(|_| round()).collect();
    // A quarter start there. Few come back, when an acknowledgement that crossed it makes their own path look slow.
    let late = slow[100..].iter().sum::<usize>() as f64 / 100.0;
    assert!(slow[0] >= FLOWS / 8 && late < 1.0, "{slow:?}");
}

#[test]
fn eqds_keeps_the_queue_short_under_incast_and_cubic_does_not() {
    let scenario = Scenario { hosts_per_leaf: 8, spines: 8, messages: 16, ..small(Pattern::Incast) };
    let run = |name| scenario.run(&writes().congestion_control_named(name).unwrap()).unwrap();
    let worst =
        |report: &Report| report.latencies.last().unwrap().div_duration_f64(report.idle_latency.unwrap());
    let eqds = run("eqds");
    let cubic = run("cubic");
    assert!(eqds.goodputs[0] > 0.9 * 400e9 && worst(&eqds) < 4.0 && eqds.overflows == 0, "{eqds:?}");
    assert!(worst(&cubic) > 8.0 && cubic.overflows > 0);
}

#[test]
fn a_spine_that_fails_costs_little_more_than_its_share() {
    let failure = Some(Duration::from_micros(100));
    let scenario =
        Scenario { leaves: 2, messages: 400, spine_failure: failure, ..small(Pattern::Permutation) };
    for config in [writes(), Config::default()] {
        let share = slowest(&scenario, &config);
        assert!((0.55..0.75).contains(&share), "{share}");
    }
}

#[test]
fn a_link_that_fails_slows_only_the_hosts_that_use_it() {
    let scenario =
        Scenario { link_failure: Some(Duration::ZERO), messages: 100, ..small(Pattern::Permutation) };
    let report = scenario.run(&writes()).unwrap();
    assert!(report.goodputs[0] < 0.75 * 400e9 && report.goodputs[12] > 0.8 * 400e9, "{report:?}");
}

#[test]
fn a_flow_with_no_way_left_is_an_error() {
    let scenario = Scenario { spines: 1, spine_failure: Some(Duration::ZERO), ..small(Pattern::Permutation) };
    assert!(
        matches!(scenario.run(&writes()), Err(Error::Simulation { at, .. }) if at <= Duration::from_millis(100))
    );
}

#[test]
fn an_impossible_scenario_is_refused_by_name() {
    let error = |scenario: Scenario| scenario.run(&writes()).unwrap_err().to_string();
    assert!(error(Scenario { leaves: 1, ..small(Pattern::Permutation) }).contains("leaves"));
    assert!(error(Scenario { loss: f64::NAN, ..small(Pattern::Permutation) }).contains("loss"));
    assert!(error(small(Pattern::Incast)).contains("senders"));
}
