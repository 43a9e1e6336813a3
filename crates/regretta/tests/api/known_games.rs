//! Every engine against the answers of other solvers.

use regretta::{Device, Precision, Solver, Stop, StoppedBy, Target, solve};

use crate::known::GAMES;
use crate::{CUDA, assert_near, load, on};

#[test]
fn games_have_the_sizes_of_open_spiel() {
    for known in GAMES {
        let game = load(known.game);
        let sizes = game.sizes();
        assert_eq!(
            (sizes.players, sizes.histories, sizes.terminals, game.payoff_span()),
            (known.infosets.len(), known.histories, known.terminals, known.payoff_span),
            "{}",
            known.game
        );
        assert_eq!([sizes.infosets, sizes.sequences], [known.infosets, known.sequences], "{}", known.game);
        assert_eq!(game.suits_cfr(), sizes.players == 2, "{}", known.game);
    }
}

#[test]
fn the_reference_follows_the_known_curves_from_the_uniform_strategy() {
    follows_the_curves(Device::Reference);
}

#[test]
fn the_cpu_follows_the_known_curves_from_the_uniform_strategy() {
    follows_the_curves(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_follows_the_known_curves_from_the_uniform_strategy() {
    follows_the_curves(CUDA);
}

#[test]
fn the_reference_finds_the_known_values() {
    finds_the_values(Device::Reference, &[Precision::F64]);
}

#[test]
fn the_cpu_finds_the_known_values_in_both_precisions() {
    finds_the_values(Device::Cpu, &[Precision::F64, Precision::F32]);
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_finds_the_known_values_in_both_precisions() {
    finds_the_values(CUDA, &[Precision::F64, Precision::F32]);
}

fn follows_the_curves(device: Device) {
    for known in GAMES {
        let (game, mut options) = (load(known.game), on(device));
        let uniform = solve(&game, &options, &Stop::at_iterations(0)).unwrap();
        assert_eq!(uniform.device(), device);
        assert_near(uniform.values(), known.uniform_values, 1e-10, known.game);
        assert_near(&[uniform.nash_conv()], &[known.uniform_nash_conv], 1e-10, known.game);
        let players = known.infosets.len() as f64;
        assert_near(&[uniform.exploitability()], &[known.uniform_nash_conv / players], 1e-10, known.game);

        for &(rule, updates, points) in known.curves {
            (options.rule, options.updates) = (Some(rule.parse().unwrap()), updates);
            let mut solver = Solver::new(&game, &options).unwrap();
            for &(iterations, nash_conv) in points {
                let solution = solver.run(&Stop::at_iterations(iterations)).unwrap();
                let what = format!("{}, {rule}, {updates}, iteration {iterations}", known.game);
                assert_near(&[solution.nash_conv()], &[nash_conv], 1e-6 * nash_conv, &what);
            }
        }
    }
}

fn finds_the_values(device: Device, precisions: &[Precision]) {
    for known in GAMES {
        let Some([low, high]) = known.value_bounds else { continue };
        let (game, mut options) = (load(known.game), on(device));
        for &precision in precisions {
            options.precision = Some(precision);
            let mut stop = Stop::at_target(Target::Percent(0.05));
            stop.iterations = Some(10_000);
            let solution = solve(&game, &options, &stop).unwrap();
            let what = format!("{} in {precision}", known.game);
            assert_eq!(
                (solution.stopped_by(), solution.precision()),
                (StoppedBy::Target, precision),
                "{what}"
            );
            assert!(solution.exploitability() <= 0.0005 * known.payoff_span, "{what}");
            // Neither player can do better against any strategy than against an equilibrium's.
            let [first, second] = solution.best_response_values() else { panic!("{what}") };
            assert!(*first >= low - 1e-5 && -second <= high + 1e-5, "{what}: {first}, {second}");
            let margin = solution.nash_conv() + (high - low) + 1e-5;
            assert_near(solution.values(), &[low, -low], margin, &what);
        }
    }
}
