//! What works on any spot works in a tournament, before the flop and with bunching.

use regretta::compare::Rounding;
use regretta::holdem::{Action, Changes, Spot};
use regretta::leaks::{self, Change, Leak, Rest};
use regretta::{
    Cursor, Device, Limits, NodeKind, Player, SaveOptions, Solution, Solvable, Solver, Stop, Target,
};

use crate::{CUDA, TURN, assert_identical, assert_near, in_f64, on, reloaded, run, solve, spot};

const ICM: &str = "icm = { payouts = [50, 30, 20], others = [90, 40], bounty = { ip = 4 } }";
const PREFLOP: &str = "stack = 20\nposted = { oop = 1, ip = 0.5 }\nranges = { oop = 'QQ:0.5, KJs', ip = 'JJ, AQs' }\n\
    preflop = { raise = ['3x', 'allin'], reraise = 'allin' }\nflops = ['Ks9s4s: 2', 'AhAdAc']\nflop.oop.bet = '50%'";

/// Each comes with a line to a later street.
fn situations() -> Vec<(Spot, &'static str)> {
    let bunched = TURN.replace("ranges = { ", "ranges = { folded = ['AJ, 22-55', 'K9s, 98'], ");
    let texts = [
        (format!("{ICM}\n{TURN}"), "check, check, 2s"),
        (format!("{ICM}\n{bunched}"), "check, check, 2s"),
        (bunched, "check, check, 2s"),
        (format!("{PREFLOP}\n[turn]\n[river]"), "raise 3, call, Kh9h4h"),
        (format!("{ICM}\n{PREFLOP}\nturn.ip.bet = 'allin'\n[river]"), "call, check, Kh9h4h"),
    ];
    texts.into_iter().map(|(text, line)| (spot(&text), line)).collect()
}

fn solved(spot: &Spot) -> Solution<Spot> {
    let mut stop = Stop::at_target(Target::Percent(0.05));
    stop.iterations = Some(2000);
    regretta::solve(spot, &in_f64(), &stop).unwrap()
}

fn means(cursor: &Cursor) -> [f64; 2] {
    [0, 1].map(|player| cursor.mean(Player(player), &cursor.values(Player(player)).unwrap()).unwrap())
}

#[test]
fn a_file_opens_as_it_was_saved_and_resumes_to_the_same_bits() {
    for (spot, line) in situations() {
        assert_eq!(crate::spot(&spot.to_toml()).to_toml(), spot.to_toml());
        let early = solve(&spot, &on(Device::Cpu), 5);
        let (loaded, _folder) = reloaded(&early, &SaveOptions::default());
        assert_identical(&loaded, &early, line);
        let [kept, config] = [loaded.game(), &spot].map(Spot::config);
        assert_eq!((kept.payout, kept.folded, kept.flops), (config.payout, config.folded, config.flops));
        let resumed = run(&mut Solver::resume(&loaded, &loaded.options()).unwrap(), 9);
        assert_eq!(resumed.values(), solve(&spot, &on(Device::Cpu), 9).values());
    }
}

#[test]
fn a_compact_file_has_the_figures_of_its_own_strategy() {
    for (spot, line) in situations() {
        let mut options = SaveOptions::default();
        options.compact = true;
        let (compact, _folder) = reloaded(&solve(&spot, &in_f64(), 20), &options);
        let again = spot.evaluate_policy(compact.policy(), &in_f64()).unwrap();
        assert_near(compact.values(), &again.values, 1e-6, line);
        assert_near(compact.best_response_values(), &again.best_response_values, 1e-6, line);
        assert_near(&means(&compact.cursor()), compact.values(), 1e-4, line);
    }
}

#[test]
fn the_values_at_a_deal_are_the_mean_of_those_after_it() {
    for (spot, line) in situations() {
        let solution = solve(&spot, &in_f64(), 10).as_solved();
        assert_near(&means(&solution.cursor()), solution.values(), 1e-9, line);
        let line =
            if spot.board().is_empty() { format!("{line}, check, check") } else { "check, check".into() };
        let deal = solution.cursor().follow(&line).unwrap();
        if deal.kind() == NodeKind::Chance {
            let mut sums = [0.0; 2];
            for child in deal.children().map(Result::unwrap) {
                sums =
                    [0, 1].map(|player| sums[player] + means(&child)[player] * child.reach() / deal.reach());
            }
            assert_near(&sums, &means(&deal), 1e-9, &line);
        }
    }
}

#[test]
fn a_subgame_has_its_parents_values_and_can_be_re_solved_safely() {
    for (spot, line) in situations() {
        let uniform = solve(&spot, &in_f64(), 0).as_solved();
        let subgame = uniform.subgame(line).unwrap();
        let want = means(&uniform.cursor().follow(line).unwrap());
        for subgame in [crate::spot(&subgame.to_toml()), subgame] {
            assert_near(solve(&subgame, &in_f64(), 0).values(), &want, 1e-9, line);
        }
        let parent = solved(&spot);
        for line in [line, line.rsplit_once(',').unwrap().0, ""] {
            let safe = parent.safe_subgame(line, &Changes::default(), &Limits::default()).unwrap();
            let solution = safe.solve(&in_f64(), &Stop::at_iterations(30)).unwrap();
            assert!(
                solution.exploitability().is_finite()
                    && solution.cursor().children().all(|child| child.is_ok())
            );
        }
    }
}

#[test]
fn rivers_that_were_left_out_are_solved_on_demand() {
    let to_the_river = (
        spot(&format!("{PREFLOP}\nriver.ip.bet = 'pot'\n[turn]")),
        "call, check, Kh9h4h, check, check, 2d, check, check, 3c",
    );
    for (spot, line) in situations().into_iter().take(3).chain([to_the_river]) {
        let mut options = SaveOptions::default();
        options.no_rivers = true;
        let (loaded, _folder) = reloaded(&solve(&spot, &on(Device::Cpu), 20), &options);
        assert!(loaded.node(line).unwrap().solved_on_demand);
    }
}

#[test]
fn a_frozen_player_meets_the_best_response_and_locks_and_leaks_hold() {
    for (spot, line) in situations() {
        let baseline = solve(&spot, &in_f64(), 6);
        let frozen = leaks::freeze(&baseline, Player(0), &Limits::default()).unwrap();
        let (frozen, _folder) = reloaded(&solve(&frozen, &in_f64(), 0), &SaveOptions::default());
        assert_near(&frozen.best_response_values()[1..], &baseline.best_response_values()[1..], 1e-9, line);

        let leak = Leak::new(Player(0), Action::Check, Change::Frequency(0.25));
        let leaky = leaks::apply(&baseline, &[leak], Rest::Frozen, &Limits::default()).unwrap();
        let subgame = solve(&leaky, &in_f64(), 3).subgame(line).unwrap();
        assert!(subgame.locks() > 0);

        let mut locked = spot.clone();
        locked.lock(line, None, &[("check", 0.75), ("bet", 0.25)]).unwrap();
        assert_near(&solve(&locked, &in_f64(), 3).node(line).unwrap().frequencies, &[0.75, 0.25], 1e-9, line);
    }
}

#[test]
fn solutions_are_compared_rounded_and_started_from() {
    for (spot, line) in situations() {
        let solution = solve(&spot, &in_f64(), 20);
        let rounded = solution.round(&Rounding::new(1000), &in_f64()).unwrap().solution;
        let comparison = solution.compare(&rounded, &in_f64()).unwrap();
        let oop = &comparison.players[0].values;
        assert_near(&[oop.against_a.b, oop.against_b.a], &[solution.values()[0]; 2], 0.01, line);
        let mut solver = Solver::new(&spot, &in_f64()).unwrap();
        solver.warm_start(&solution).unwrap();
        assert_near(run(&mut solver, 4).values(), solution.values(), 1e-9, line);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_gives_the_values_of_the_cpu() {
    for (spot, line) in situations() {
        let [cpu, gpu] = [Device::Cpu, CUDA].map(|device| solve(&spot, &on(device), 0).as_solved());
        assert_near(gpu.best_response_values(), cpu.best_response_values(), 1e-4, line);
        for line in ["", line] {
            let [cpu, gpu] = [&cpu, &gpu].map(|solution| means(&solution.cursor().follow(line).unwrap()));
            assert_near(&gpu, &cpu, 1e-4, line);
        }
        assert!(solve(&spot, &on(CUDA), 500).exploitability_pct_pot() < 0.5);
    }
}
