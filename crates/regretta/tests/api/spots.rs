//! Hold'em spots, held to closed forms and to what b-inary/postflop-solver computes for the same trees.

use regretta::holdem::Spot;
use regretta::{
    Device, ErrorKind, Limits, Options, Precision, Solution, Solver, Stop, StoppedBy, Target, solve,
};

use super::{CUDA, assert_near, on};

struct Known {
    text: &'static str,
    equity: f64,
    uniform_exploitability: f64,
    uniform_values: [f64; 2],
    /// OOP's value at an equilibrium, to within a thousandth of the pot.
    value: Option<f64>,
}

const POLAR: &str = include_str!("../spots/river_polar.toml");
const TURN: &str = include_str!("../spots/turn_weighted.toml");

const KNOWN: [Known; 6] = [
    Known {
        text: POLAR,
        equity: 0.5,
        uniform_exploitability: 12.5,
        uniform_values: [62.5, 37.5],
        value: Some(75.0),
    },
    Known {
        text: include_str!("../spots/river_fractional.toml"),
        equity: 0.701_512_337,
        uniform_exploitability: 3.265_269_109,
        uniform_values: [4.828_233_896, 0.671_766_104],
        value: Some(4.8638),
    },
    Known {
        text: include_str!("../spots/river_full_rake.toml"),
        equity: 0.5,
        uniform_exploitability: 197.382_803,
        uniform_values: [46.502_083, 42.227_083],
        value: None,
    },
    Known {
        text: include_str!("../spots/paper_turn.toml"),
        equity: 0.420_714_766,
        uniform_exploitability: 15.533_895,
        uniform_values: [12.569_503, 7.430_497],
        value: Some(4.3465),
    },
    Known {
        text: include_str!("../spots/turn_srp.toml"),
        equity: 0.459_582_86,
        uniform_exploitability: 231.448_835,
        uniform_values: [41.369_253, 68.630_747],
        value: None,
    },
    Known {
        text: include_str!("../spots/flop_monotone.toml"),
        equity: 0.460_847_168,
        uniform_exploitability: 169.580_410,
        uniform_values: [61.009_673, 68.990_327],
        value: None,
    },
];

fn spot(text: &str) -> Spot {
    Spot::parse(text, &Limits::default()).unwrap()
}

fn to_a_thousandth(spot: &Spot, device: Device, precision: Precision) -> Solution<Spot> {
    let (mut options, mut stop) = (on(device), Stop::at_target(Target::Percent(0.1)));
    (options.precision, stop.iterations) = (Some(precision), Some(2000));
    let solution = solve(spot, &options, &stop).unwrap();
    assert!(
        solution.stopped_by() == StoppedBy::Target && solution.exploitability_pct_pot() <= 0.1,
        "{solution:?}"
    );
    solution
}

fn known_figures_hold(device: Device) {
    for known in KNOWN {
        let (spot, what) = (spot(known.text), known.text.lines().next().unwrap());
        let (uniform, rounding) =
            (solve(&spot, &on(device), &Stop::at_iterations(0)).unwrap(), 1e-5 * spot.pot());
        assert_near(uniform.equity(), &[known.equity, 1.0 - known.equity], 1e-6, what);
        assert_near(uniform.values(), &known.uniform_values, rounding, what);
        assert_near(&[uniform.exploitability()], &[known.uniform_exploitability], rounding, what);
        if let Some(value) = known.value {
            let solved = to_a_thousandth(&spot, device, Precision::F32);
            assert_near(solved.values(), &[value, spot.pot() - value], 2e-3 * spot.pot(), what);
        }
    }
}

fn sixteen_bits_take_about_as_many_iterations(device: Device) {
    let [wide, narrow] =
        [Precision::F32, Precision::Bits16].map(|width| to_a_thousandth(&spot(TURN), device, width));
    assert!(narrow.iterations() <= wide.iterations() * 6 / 5, "{narrow:?} against {wide:?}");
    assert_near(&narrow.values()[..1], &[88.43], 0.4, "the value");
}

#[test]
fn equities_and_values_are_those_of_another_solver() {
    known_figures_hold(Device::Cpu);
}

#[test]
fn sixteen_bits_reach_a_thousandth_of_the_pot_in_about_as_many_iterations() {
    sixteen_bits_take_about_as_many_iterations(Device::Cpu);
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_finds_the_known_figures_and_solves_in_sixteen_bits() {
    known_figures_hold(CUDA);
    sixteen_bits_take_about_as_many_iterations(CUDA);
}

#[test]
fn a_polar_range_bets_the_nuts_and_half_as_much_air() {
    let solution = solve(&spot(POLAR), &on(Device::Cpu), &Stop::at_target(Target::Percent(0.001))).unwrap();
    let bets = |rank: &str| -> f64 {
        let hands = solution.root_strategy().filter(|(hand, _)| hand.to_string().starts_with(rank));
        hands.map(|(_, strategy)| strategy[1] / 6.0).sum()
    };
    assert_near(&[bets("A"), bets("3")], &[1.0, 0.5], 2e-3, "how often aces and threes bet");
}

#[test]
fn a_forced_check_at_the_root_is_certain_and_a_hand_that_no_deal_allows_has_a_strategy() {
    let start = "board = 'Ks 9d 7h 4c'\npot = 10\nstack = 50\nranges = { oop = 'AhAd,QsQc', ip = 'AhKh' }\nriver = { bet = [50] }\n";
    for (turn, actions) in [("turn.ip = { bet = [50] }", 1), ("turn = { bet = [50] }", 2)] {
        let solution =
            solve(&spot(&format!("{start}{turn}")), &on(Device::Cpu), &Stop::at_iterations(50)).unwrap();
        assert_eq!(
            solution.root_strategy().map(|(_, strategy)| strategy.len()).collect::<Vec<_>>(),
            [actions; 2]
        );
        for (hand, strategy) in solution.root_strategy() {
            assert_near(&[strategy.iter().sum()], &[1.0], 1e-12, &hand.to_string());
        }
        assert_near(&[solution.values().iter().sum()], &[10.0], 1e-4, "the values");
    }
}

#[test]
fn a_later_decision_after_forced_moves_is_not_taken_for_the_root() {
    let text = "board = 'Td 9d 6h Qc 2s'\npot = 100\nstack = 100\nremove_lines = ['check, check']\n\
        ranges = { oop = 'AsAh,4s3s', ip = 'KsKh' }\nriver.ip = { bet = [50] }";
    let solution = solve(&spot(text), &on(Device::Cpu), &Stop::at_iterations(100)).unwrap();
    assert_eq!(solution.root_strategy().map(|(_, strategy)| strategy).collect::<Vec<_>>(), [[1.0]; 2]);
}

#[test]
fn ranges_that_block_each_other_almost_wholly_are_solved_right_or_refused() {
    // Nobody can bet, so a value is the pot times the equity.
    let outcome = |oop: &str, ip: &str, precision| {
        let text = format!(
            "board = 'Td 9d 6h Qc 2s'\npot = 90\nstack = 90\nranges = {{ oop = '{oop}', ip = '{ip}' }}\nriver = {{}}"
        );
        let mut options = on(Device::Cpu);
        options.precision = precision;
        solve(&spot(&text), &options, &Stop::at_iterations(1))
    };
    let rare = outcome("AsAh", "AsKs,QdQh:1e-30,KdKc:2e-30", None).unwrap();
    assert_near(rare.values(), &[60.0, 30.0], 1e-4, "aces beat two parts in three");

    let crossed = outcome("AsAh,3c3d:1e-6", "As3c,Ah4h:1e-1", None).unwrap();
    assert_eq!(crossed.precision(), Precision::F32, "only the threes and Ah4h can be dealt");
    let (oop, ip) = ("AsAh,3c3d:1e-6", "AsKs,QdQh:2e-6");
    assert_near(
        outcome(oop, ip, None).unwrap().values(),
        &[30.0, 60.0],
        1e-3,
        "the threes win a third of the deals",
    );
    assert!(outcome(oop, ip, Some(Precision::F32)).unwrap_err().to_string().contains("use f64"));
    assert!(
        outcome("AsAh,3c3d:1e-200", "AsKs,QdQh:1e-200", None)
            .unwrap_err()
            .to_string()
            .contains("raise the weights")
    );
}

#[test]
fn a_spot_past_the_memory_limit_is_refused_with_the_street_to_blame() {
    let mut options = Options::default();
    options.limits = Limits::with_memory(20_000_000);
    let error = Solver::new(&spot(TURN), &options).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("river"), "{error}");
}

#[test]
#[ignore = "needs a GPU"]
fn auto_takes_the_gpu_for_a_large_spot_or_a_long_run() {
    let device = |text, iterations| {
        solve(&spot(text), &on(Device::Auto), &Stop::at_iterations(iterations)).unwrap().device()
    };
    assert_eq!(
        [device(POLAR, 10_000), device(TURN, 10), device(TURN, 1000), device(KNOWN[4].text, 1)],
        [Device::Cpu, Device::Cpu, CUDA, CUDA]
    );
}
