//! The file as `docs/format.md` describes it, read and rewritten without the library's own code.

use std::fs;

use regretta::holdem::Spot;
use regretta::{
    AnySolution, Device, ErrorKind, InfosetSummary, Limits, SaveOptions, Solution, Solvable, Solver,
    TableValue,
};
use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::{RIVER, TURN, assert_identical, assert_near, assert_refused, load, on, reloaded, solve, spot};

const BLOCK: usize = 65_536;
const KUHN_1: &[u8] = include_bytes!("../fixtures/v1/kuhn.rgt");

fn saved<G: Solvable>(game: &G) -> (Solution<G>, Vec<u8>) {
    let mut options = on(Device::Cpu);
    // A large spot would take 16 bits, and its file would be so small that it is checked as it is opened.
    options.precision = (game as &dyn std::any::Any).is::<Spot>().then_some(regretta::Precision::F32);
    let (solution, folder) = reloaded(&solve(game, &options, 12), &SaveOptions::default());
    (solution, fs::read(folder.path().join("a.rgt")).unwrap())
}

/// Opens a file, and reads all of it that anything would.
fn use_fully(bytes: &[u8]) -> regretta::Result<AnySolution> {
    let file = tempfile::Builder::new().suffix(".rgt").tempfile().unwrap();
    fs::write(&file, bytes).unwrap();
    let limits = Limits::with_memory(1 << 30);
    let peeked = [
        InfosetSummary::read_at(&file, "K, J, bet", &limits),
        InfosetSummary::read_named(&file, "K", None, &limits),
    ];
    let solution = AnySolution::load(&file, &Limits::with_memory(1 << 30))?;
    peeked.into_iter().try_for_each(|peeked| peeked.map(drop))?;
    let keep_going = |_: &[TableValue]| std::ops::ControlFlow::Continue(());
    let options = regretta::Options::with_limits(Limits::with_memory(1 << 30));
    match &solution {
        AnySolution::Tree(tree) => tree
            .visit_rows(&Default::default(), keep_going)
            .and_then(|()| Solver::resume(tree, &options)?.step(1)),
        AnySolution::Spot(spot) => spot
            .visit_rows(&Default::default(), keep_going)
            .and_then(|()| Solver::resume(spot, &options)?.step(1)),
    }?;
    Ok(solution)
}

/// A file's header and the bytes of its tensors, without the checksums.
fn split(bytes: &[u8]) -> (Value, Vec<u8>) {
    let start = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let header: Value = serde_json::from_slice(&bytes[8..start]).unwrap();
    let end = header["checksums"]["data_offsets"][0].as_u64().unwrap() as usize;
    (header, bytes[start..start + end].to_vec())
}

/// A file with good checksums.
fn join(mut header: Value, data: &[u8]) -> Vec<u8> {
    let len = (header.to_string().len() + 64).next_multiple_of(8);
    let blocks = (8 + len + data.len()).div_ceil(BLOCK);
    header["checksums"] =
        json!({ "dtype": "U8", "shape": [blocks, 4], "data_offsets": [data.len(), data.len() + 4 * blocks] });
    let mut padded = header.to_string().into_bytes();
    padded.resize(len, b' ');
    let covered = [&(len as u64).to_le_bytes(), &padded[..], data].concat();
    covered
        .iter()
        .copied()
        .chain(covered.chunks(BLOCK).flat_map(|block| crc32fast::hash(block).to_le_bytes()))
        .collect()
}

fn with_record(bytes: &[u8], name: &str, change: impl Fn(&mut Value)) -> Vec<u8> {
    let (mut header, data) = split(bytes);
    let mut record = serde_json::from_str(header["__metadata__"][name].as_str().unwrap()).unwrap();
    change(&mut record);
    header["__metadata__"][name] = record.to_string().into();
    join(header, &data)
}

#[test]
fn the_documented_layout_leads_to_a_river_s_strategy() {
    let (solution, bytes) = saved(&spot(TURN));
    let (file, (header, _)) = (SafeTensors::deserialize(&bytes).unwrap(), split(&bytes));
    assert!(
        header["__metadata__"]["solve"]
            .as_str()
            .unwrap()
            .contains("ladcfr(alpha=1.5,beta=0,gamma=4,damping=3,")
    );
    let data = |name| file.tensor(name).unwrap().data();
    let (sums, nodes): (Vec<f32>, Vec<[u32; 4]>) =
        (bytemuck::pod_collect_to_vec(data("state.sums")), bytemuck::pod_collect_to_vec(data("game.nodes")));

    let (mut rows, mut streets) = ([[0; 2]; 2], vec![0]);
    for [kind, seat, children, _] in nodes {
        let street = streets.pop().unwrap();
        streets.extend(vec![street + usize::from(kind == 1); children as usize]);
        if kind == 0 && children > 1 {
            rows[street][seat as usize] += children as usize;
        }
    }
    let combos: Vec<[u8; 2]> = (0..52).flat_map(|high| (0..high).map(move |low| [high, low])).collect();
    let hands = |player: usize, card: u8| {
        let held = combos.iter().zip(&data("game.hands")[player * 1326..]);
        held.filter(|(combo, held)| **held == 1 && !combo.contains(&card)).count()
    };
    // The king of hearts is card 46, and stands for the king of spades too.
    let boards: Vec<u8> = data("game.boards").iter().step_by(5).copied().collect();
    assert!(boards.contains(&46) && !boards.contains(&47));
    let before = boards.iter().take_while(|&&card| card != 46);
    let first: usize = before
        .flat_map(|&card| [0, 1].map(|player| rows[usize::from(card != 255)][player] * hands(player, card)))
        .sum();
    let node = solution.node("check, check, Kh").unwrap();
    assert_eq!(node.hands.len(), hands(0, 46));
    // At the root every hand has all its reach, and what the tremble adds.
    let at_root = f64::from(sums[0] + sums[hands(0, 255)]) / 32768.0;
    assert_near(&[at_root], &[mean_weight(12, 4) + mean_weight(12, 2) / 144.0], 1e-6, "the root's sums");
    for (index, hand) in node.hands.iter().enumerate() {
        let [check, bet] = [0, 1].map(|row| f64::from(sums[first + row * node.hands.len() + index]));
        let own_reach = hand.weight / solution.game().range(node.player).weight(hand.combo);
        let total = own_reach * mean_weight(12, 4) + mean_weight(12, 2) / 144.0;
        assert_near(&[(check + bet) / 32768.0], &[total], 1e-3, "sums");
        assert_near(&hand.strategy, &[check / (check + bet), bet / (check + bet)], 1e-12, "strategy");
    }
}

/// The mean over `t` iterations of their share of `t` to a `power`. The own reach has that of `gamma`, and what the
/// tremble adds to it has two less.
fn mean_weight(t: u32, power: i32) -> f64 {
    (1..=t).map(|each| (f64::from(each) / f64::from(t)).powi(power)).sum::<f64>() / f64::from(t)
}

#[test]
fn a_flipped_bit_or_a_cut_anywhere_is_an_error() {
    for (bytes, step) in [(saved(&load("kuhn_poker")).1, 1), (saved(&spot(TURN)).1, 211)] {
        use_fully(&bytes).unwrap();
        for at in (0..bytes.len()).step_by(step).chain(bytes.len() - 8..bytes.len()) {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            for broken in [&flipped[..], &bytes[..at]] {
                let error = use_fully(broken).unwrap_err();
                let is_clear = ["damaged", "newer"].iter().any(|word| error.to_string().contains(word));
                assert!(is_clear && error.kind() == ErrorKind::Input, "at {at}: {error}");
            }
        }
        assert_refused(use_fully(&bytes[..bytes.len() - 1]), &["cut short"]);
        assert_refused(use_fully(&[&bytes[..], b"x"].concat()), &["past its end"]);
    }
}

#[test]
fn a_file_that_is_written_over_while_it_is_open_is_not_called_damaged() {
    let (_, bytes) = saved(&spot(include_str!("../spots/turn_weighted.toml")));
    for other in [vec![0; bytes.len()], Vec::new()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &bytes).unwrap();
        file.as_file().set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        let opened = Solution::<Spot>::load(&file, &Limits::default()).unwrap();
        fs::write(&file, other).unwrap();
        assert_refused(opened.verify(), &["was replaced", "open it again"]);
    }
}

#[test]
fn damage_is_met_only_by_what_reads_it() {
    let (solution, mut bytes) = saved(&spot(include_str!("../spots/turn_weighted.toml")));
    let (header, data) = split(&bytes);
    let sums_end = header["state.sums"]["data_offsets"][1].as_u64().unwrap() as usize;
    let at = bytes.len() - data.len() + sums_end - 3 * BLOCK;
    bytes[at] ^= 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let damaged = Solution::<Spot>::load(&file, &Limits::default()).unwrap();
    assert_eq!(damaged.node("check").unwrap().frequencies, solution.node("check").unwrap().frequencies);
    assert_refused(damaged.verify(), &["do not match their checksum"]);
    assert_refused(Solver::resume(&damaged, &on(Device::Cpu)), &["do not match their checksum"]);
    let folder = tempfile::tempdir().unwrap();
    assert_refused(damaged.save(folder.path().join("copy.rgt")), &["do not match their checksum"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_later_version_may_add_what_can_be_skipped_and_nothing_else() {
    let (solution, bytes) = saved(&spot(RIVER));
    let (mut header, mut data) =
        split(&with_record(&bytes, "sections", |sections| sections["tags"] = "skippable".into()));
    header["tags.text"] =
        json!({ "dtype": "U8", "shape": [2], "data_offsets": [data.len(), data.len() + 2] });
    data.extend(b"hi");
    let extended = with_record(&join(header.clone(), &data), "solve", |solve| solve["mood"] = "good".into());
    let AnySolution::Spot(opened) = use_fully(&extended).unwrap() else { panic!() };
    assert_identical(&opened, &solution, "with more");

    assert_refused(
        use_fully(&with_record(&bytes, "sections", |sections| sections["plans"] = "required".into())),
        &["newer", "`plans`"],
    );
    assert_refused(
        use_fully(&with_record(KUHN_1, "solve", |solve| solve["locks"] = json!([{}]))),
        &["newer", "locked"],
    );
    assert_refused(
        use_fully(&with_record(&bytes, "game", |game| game["kind"] = "omaha".into())),
        &["newer", "kind of game"],
    );
    header["__metadata__"]["version"] = "3".into();
    assert_refused(use_fully(&join(header, &data)), &["newer", "version 3"]);
}

#[test]
fn tables_that_are_wrong_under_good_checksums_cause_no_panic() {
    let small = TURN
        .replace("QQ:0.25, 99, AKs, 87s", "AKs")
        .replace("JJ, AQs:0.5, KJs", "KJs")
        .replace("river = { bet = \"75%\" }", "river = {}");
    let mut refused = 0;
    let mut locked = spot(&small);
    locked.lock("", Some(&"AsKs".parse().unwrap()), &[("check", 1.0)]).unwrap();
    let river_1 = include_bytes!("../fixtures/v1/river_f64_predictive.rgt").to_vec();
    for bytes in [saved(&load("kuhn_poker")).1, saved(&locked).1, river_1] {
        let (header, data) = split(&bytes);
        let mut random = fastrand::Rng::with_seed(1);
        let is_of_game = |name: &str| name.starts_with("game.") || name.starts_with("locks.");
        for (_, tensor) in header.as_object().unwrap().iter().filter(|(name, _)| is_of_game(name)) {
            let [start, end] = [0, 1].map(|at| tensor["data_offsets"][at].as_u64().unwrap() as usize);
            for _ in 0..40 {
                let mut data = data.clone();
                let at = random.usize(start..end);
                data[if random.bool() { at } else { (at & !3).max(start) }] =
                    random.choice([0, 1, 2, 3, 4, 5, 127, 255]).unwrap();
                refused += usize::from(use_fully(&join(header.clone(), &data)).is_err());
            }
        }
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn a_header_is_held_against_the_memory_limit_before_it_is_parsed() {
    let long =
        with_record(&saved(&load("kuhn_poker")).1, "solve", |solve| solve["notes"] = vec![0; 100_000].into());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, long).unwrap();
    let open = |bytes| AnySolution::load(&file, &Limits::with_memory(bytes));
    assert_eq!(open(1 << 20).unwrap_err().kind(), ErrorKind::Limit);
    open(1 << 30).unwrap();
}

#[test]
fn a_file_of_the_other_kind_or_of_none_says_what_it_is() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, saved(&load("kuhn_poker")).1).unwrap();
    assert_refused(Solution::<Spot>::load(&file, &Limits::default()), &["solves a game tree"]);
    for other in [&b""[..], b"board = 'Td 9d 6h'\n", b"\x02\0\0\0\0\0\0\0{}"] {
        assert_refused(use_fully(other), &["not a solution"]);
    }
}

/// Changes the items of one tensor.
fn with_tensor<T: bytemuck::Pod>(bytes: &[u8], name: &str, change: impl Fn(&mut [T])) -> Vec<u8> {
    let (header, mut data) = split(bytes);
    let [start, end] = [0, 1].map(|at| header[name]["data_offsets"][at].as_u64().unwrap() as usize);
    let mut items: Vec<T> = bytemuck::pod_collect_to_vec(&data[start..end]);
    change(&mut items);
    data[start..end].copy_from_slice(bytemuck::cast_slice(&items));
    join(header, &data)
}

#[test]
fn a_terminal_has_a_win_a_tie_and_a_loss_for_each_seat() {
    let text = "board = 'Ks 9d 7h 4c 2s'\npot = 10\nstack = { oop = 20, ip = 50 }\nrake.rate = 0.1\n\
        ranges = { oop = 'AA', ip = 'QQ' }\nriver.oop.bet = 'allin'";
    let (solution, bytes) = saved(&spot(text));
    assert_eq!(solution.game().config().seats.map(|seat| seat.stack), [20.0, 50.0]);
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let payoffs = file.tensor("game.payoffs").unwrap();
    assert_eq!(payoffs.shape(), [3, 2, 3]);
    let checked = [[9.0, 4.5, 0.0]; 2];
    let folded = [[9.0; 3], [0.0; 3]];
    let called = [[25.0, 2.5, -20.0]; 2];
    assert_eq!(bytemuck::pod_collect_to_vec::<_, [[f64; 3]; 2]>(payoffs.data()), [checked, folded, called]);
}

#[test]
fn what_the_format_allows_and_this_version_cannot_solve_is_refused_by_name() {
    let (_, bytes) = saved(&spot(TURN));
    let game = |change: fn(&mut Value)| with_record(&bytes, "game", change);
    let last_tie =
        |payoffs: &mut [[f64; 3]]| payoffs.iter_mut().rfind(|seat| seat[0] != seat[2]).unwrap()[1] += 1.0;
    let flop_deal = |nodes: &mut [[u32; 4]]| nodes.iter_mut().find(|node| node[0] == 1).unwrap()[1] = 3;
    for (changed, what) in [
        (game(|game| game["board"] = "".into()), "before the flop"),
        (game(|game| game["pot_value"] = 0.5.into()), "neither chips nor"),
        (game(|game| game["seats"] = json!([])), "two seats"),
        (with_tensor(&bytes, "game.payoffs", last_tie), "neither chips nor"),
        (with_tensor(&bytes, "game.nodes", flop_deal), "several cards"),
    ] {
        assert_refused(use_fully(&changed), &["newer", what]);
    }
}

#[test]
fn a_subgames_root_that_does_not_fit_its_seats_or_its_board_is_damage() {
    let parent = solve(&spot(TURN), &on(Device::Cpu), 2);
    let (_, bytes) = saved(&parent.subgame("check, bet, call, 2s, bet").unwrap());
    use_fully(&bytes).unwrap();
    let changes: [fn(&mut Value); 6] = [
        |game| game["seats"][1]["bet"] = 1.into(),
        |game| game["seats"][0]["committed"] = 1e300.into(),
        |game| game["seats"][0]["bet"] = (-1).into(),
        |game| game["line"] = "check, bet, call, 3s, bet".into(),
        |game| game["line"] = "Td, 9d, 6c, Qc, 2s".into(),
        |game| game["pot_value"] = 20.into(),
    ];
    for change in changes {
        assert_refused(use_fully(&with_record(&bytes, "game", change)), &["damaged"]);
    }
}

/// Reads a compressed tensor of one frame.
fn decompressed<T: bytemuck::Pod>(file: &SafeTensors, name: &str) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&zstd::decode_all(file.tensor(name).unwrap().data()).unwrap())
}

#[test]
fn locks_of_single_hands_at_one_decision_are_one_dense_entry() {
    let mut game = spot(TURN);
    game.lock("check", None, &[("check", 1.0)]).unwrap();
    for (hand, bet) in [("9s9h", 0.25), ("AsKs", 0.5), ("8c7c", 1.0)] {
        game.lock("", Some(&hand.parse().unwrap()), &[("check", 1.0 - bet), ("bet", bet)]).unwrap();
    }
    let (solution, bytes) = saved(&game);
    assert_eq!(solution.game().config().locks, game.config().locks);
    let file = SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(decompressed::<u8>(&file, "locks.lines"), b"check\n\n");
    assert_eq!(decompressed::<[u32; 3]>(&file, "locks.sizes"), [[0, 1, 2], [3, 3, 2]]);
    // The cards are 31 and 30, 51 and 47, and 24 and 20. A combo's number is high * (high - 1) / 2 + low.
    assert_eq!(decompressed::<u16>(&file, "locks.combos"), [495, 1322, 296]);
    assert_eq!(decompressed::<f64>(&file, "locks.strategies"), [1.0, 0.0, 0.75, 0.25, 0.5, 0.5, 0.0, 1.0]);
}

/// A baseline, and the bytes of its turn with IP frozen.
fn frozen_turn() -> (Solution<Spot>, Vec<u8>) {
    let baseline = saved(&spot(TURN)).0.as_solved();
    let frozen = regretta::leaks::freeze(&baseline, regretta::Player(1), &Limits::default()).unwrap();
    (baseline, saved(&frozen).1)
}

#[test]
fn the_documented_layout_leads_to_a_frozen_strategy() {
    let (baseline, bytes) = frozen_turn();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let tables = decompressed::<[u32; 6]>(&file, "locks.tables");
    // IP's first two decisions are after a check on the turn, and after three. Hearts and spades leave 35 rivers.
    let combos = tables[0][4] as usize;
    assert_eq!([&tables[0][..4], &tables[1][..4]], [[1, 0, 2, 2], [4, 1, 2, 2]]);
    assert_eq!([tables[0][5], tables[1][5]], [1, 35]);
    let boards = [255, 0, 1].map(|card| [card, 255, 255, 255, 255]);
    assert_eq!(decompressed::<[u8; 5]>(&file, "locks.table_boards")[..3], boards);
    let on_2d = &decompressed::<[f64; 2]>(&file, "locks.table_strategies")[2 * combos..];
    let strategy = baseline.cursor().follow("check, check, 2d, check").unwrap().strategy().unwrap();
    for (&combo, stored) in decompressed::<u16>(&file, "locks.table_combos")[..combos].iter().zip(on_2d) {
        assert_eq!(*stored, [0, 1].map(|action| strategy[action][usize::from(combo)]));
    }
}

/// Changes a compressed tensor, and stores it plainly. Its frames stay under a name that readers pass over.
fn with_decompressed<T: bytemuck::Pod>(bytes: &[u8], name: &str, change: impl Fn(&mut [T])) -> Vec<u8> {
    let mut items = decompressed(&SafeTensors::deserialize(bytes).unwrap(), name);
    change(&mut items);
    let (mut header, mut data) = split(bytes);
    let mut compressed: Value =
        serde_json::from_str(header["__metadata__"]["compressed"].as_str().unwrap()).unwrap();
    header["history.frames"] = header[name].take();
    header[name] = compressed.as_object_mut().unwrap().remove(name).unwrap();
    header["__metadata__"]["compressed"] = compressed.to_string().into();
    header[name]["data_offsets"] = json!([data.len(), data.len() + size_of_val(&items[..])]);
    data.extend(bytemuck::cast_slice::<T, u8>(&items));
    join(header, &data)
}

#[test]
fn a_frozen_strategy_that_is_wrong_under_good_checksums_is_damage() {
    let bytes = frozen_turn().1;
    use_fully(&with_decompressed(&bytes, "locks.tables", |_: &mut [u32]| {})).unwrap();
    let sizes = (0..6).flat_map(|field| [0, 7, u32::MAX].map(|size| (field, size)));
    let wrong_sizes = sizes.map(|(field, size)| {
        with_decompressed(&bytes, "locks.tables", |tables: &mut [[u32; 6]]| tables[1][field] = size)
    });
    let wrong_entries = [
        with_decompressed(&bytes, "locks.table_strategies", |all: &mut [f64]| all[0] = f64::NAN),
        with_decompressed(&bytes, "locks.table_combos", |all: &mut [u16]| all.swap(0, 1)),
        with_decompressed(&bytes, "locks.table_boards", |all: &mut [[u8; 5]]| all[1][0] = 52),
        // The spade is not the lowest of its class.
        with_decompressed(&bytes, "locks.table_boards", |all: &mut [[u8; 5]]| all[3][0] = 3),
    ];
    for wrong in wrong_sizes.chain(wrong_entries) {
        assert_refused(use_fully(&wrong), &["damaged"]);
    }
}

#[test]
fn a_compressed_tensor_is_held_against_the_memory_limit_before_it_is_read() {
    let mut game = load("kuhn_poker");
    game.lock("K", None, &[("bet", 1.0)]).unwrap();
    let bytes =
        with_record(&saved(&game).1, "compressed", |all| all["locks.strategies"]["shape"] = json!([32_768]));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let open = |bytes| AnySolution::load(&file, &Limits::with_memory(bytes));
    assert_eq!(open(1 << 20).unwrap_err().kind(), ErrorKind::Limit);
    assert_refused(open(1 << 30), &["damaged", "locks.strategies"]);

    // Reading one infoset loads no game, and is held to the limit all the same.
    let (mut header, mut data) = split(&with_record(&saved(&load("kuhn_poker")).1, "compressed", |all| {
        all["game.infoset_names"] = json!({ "dtype": "U8", "shape": [1 << 18] });
    }));
    header["game.infoset_names.frame_ends"] =
        json!({ "dtype": "U64", "shape": [1], "data_offsets": [data.len(), data.len() + 8] });
    data.extend(1_u64.to_le_bytes());
    fs::write(&file, join(header, &data)).unwrap();
    let error = InfosetSummary::read_named(&file, "K", None, &Limits::with_memory(1 << 17)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn the_locks_of_a_game_tree_of_version_1_are_read_and_saved_again() {
    let locked = with_record(KUHN_1, "solve", |solve| {
        solve["locks"] = json!([{ "infoset": 0, "strategy": [0.25, 0.75] }])
    });
    let AnySolution::Tree(opened) = use_fully(&locked).unwrap() else { panic!() };
    let resumed = crate::run(&mut Solver::resume(&opened, &opened.options()).unwrap(), 30);
    let (again, _folder) = reloaded(&resumed, &SaveOptions::default());
    let first = again.infosets().next().unwrap();
    assert_eq!((first.is_locked(), first.frequencies()), (true, &[0.25, 0.75][..]));
}

#[test]
fn notes_outlast_a_resume_and_a_save_that_has_none_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let [path, other] = ["a.rgt", "b.rgt"].map(|name| folder.path().join(name));
    let open = |path| Solution::<Spot>::load(path, &Limits::default()).unwrap();
    let options = on(Device::Cpu);
    let mut solution = solve(&spot(RIVER), &options, 5);
    assert_refused(solution.set_notes(&"x".repeat((1 << 20) + 1)), &["at most 1048576 bytes"]);
    solution.set_notes("Villain overfolds.\n♠").unwrap();
    solution.save(&path).unwrap();

    crate::run(&mut Solver::resume(&open(&path), &options).unwrap(), 10).save(&other).unwrap();
    let mut fresh = solve(&spot(RIVER), &options, 20);
    fresh.save(&path).unwrap();
    for file in [&path, &other] {
        assert_eq!(open(file).notes(), "Villain overfolds.\n♠");
    }
    fresh.set_notes("Check the turn.").unwrap();
    fresh.save(&path).unwrap();
    open(&path).save(&other).unwrap();
    assert_eq!(open(&other).notes(), "Villain overfolds.\n♠\nCheck the turn.");
    fresh.set_notes("").unwrap();
    fresh.save(&path).unwrap();
    assert_eq!(open(&path).notes(), "");
}

/// A compact turn whose strategy is one frame.
fn compact_turn() -> (Solution<Spot>, Vec<u8>) {
    let (solution, folder) = reloaded(&solve(&spot(TURN), &on(Device::Cpu), 12), &crate::compact::compact());
    (solution, fs::read(folder.path().join("a.rgt")).unwrap())
}

/// Opens a compact file, and reads all its nodes.
fn read_compact(bytes: &[u8], limits: &Limits) -> regretta::Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Solution::<Spot>::load(&file, limits)?
        .visit_rows(&Default::default(), |_| std::ops::ControlFlow::Continue(()))
}

/// Gives a compact file these counts, without compression.
fn with_strategy(bytes: &[u8], counts: &[u8]) -> Vec<u8> {
    let uncompressed = |all: &mut Value| drop(all.as_object_mut().unwrap().remove("compact.strategy"));
    let (mut header, mut data) = split(&with_record(bytes, "compressed", uncompressed));
    header["unused"] = header["compact.strategy"].take();
    header["compact.strategy"] = json!({ "dtype": "U8", "shape": [counts.len()], "data_offsets": [data.len(), data.len() + counts.len()] });
    data.extend(counts);
    join(header, &data)
}

#[test]
fn the_documented_layout_leads_to_a_compact_strategy() {
    let (solution, bytes) = compact_turn();
    let (header, _) = split(&bytes);
    let text =
        |name: &str| serde_json::from_str::<Value>(header["__metadata__"][name].as_str().unwrap()).unwrap();
    assert_eq!(text("sections")["compact"], "required");
    assert_eq!(text("compact")["steps"], json!({ "before_river": 61_440, "river": 240 }));
    let counts: Vec<u8> = decompressed(&SafeTensors::deserialize(&bytes).unwrap(), "compact.strategy");

    let root = solution.node("").unwrap().hands;
    for (index, hand) in root.iter().enumerate() {
        let checks = u16::from_be_bytes([counts[index], counts[root.len() + index]]);
        assert_near(&hand.strategy[..1], &[f64::from(checks) / 61_440.0], 1e-12, "the first decision");
    }
    // The ace of hearts is the last board. The last line that has chips left is a bet and a call, and ends with a bet.
    let last = solution.node("bet, call, Ah, bet").unwrap().hands;
    for (hand, &folds) in last.iter().zip(&counts[counts.len() - last.len()..]) {
        assert_near(
            &hand.strategy,
            &[f64::from(folds) / 240.0, f64::from(240 - folds) / 240.0],
            1e-12,
            "the last",
        );
    }
}

#[test]
fn a_compact_file_that_is_wrong_under_good_checksums_is_refused() {
    let (_, bytes) = compact_turn();
    let limits = Limits::with_memory(1 << 30);
    let mut counts: Vec<u8> = decompressed(&SafeTensors::deserialize(&bytes).unwrap(), "compact.strategy");
    read_compact(&with_strategy(&bytes, &counts), &limits).unwrap();
    *counts.last_mut().unwrap() = 241;
    let size = |name: &'static str, len: u64| {
        with_record(&bytes, "compressed", move |all| all[name]["shape"] = json!([len]))
    };
    let steps =
        |river: i32| with_record(&bytes, "compact", move |compact| compact["steps"]["river"] = river.into());
    for (broken, cause) in [
        (with_strategy(&bytes, &counts), "add up to more than 1"),
        (with_strategy(&bytes, &counts[1..]), "compact.strategy"),
        (size("compact.strategy", 1 << 18), "compact.strategy"),
        (size("compact.strategy", 1 << 50), "compact.strategy"),
        (size("values.hands", 1 << 16), "values.hands"),
        (steps(0), "no steps"),
        (steps(-1), "in its `compact`"),
        (steps(100), "add up to more than 1"),
        (steps(256), "compact.strategy"),
        (with_tensor(&bytes, "compact.strategy", |frames: &mut [u8]| frames[0] ^= 1), "compact.strategy"),
        (
            with_tensor(&bytes, "compact.strategy.frame_ends", |ends: &mut [u64]| ends[0] = u64::MAX),
            "compact.strategy",
        ),
    ] {
        assert_refused(read_compact(&broken, &limits), &["damaged", cause]);
    }
    for at in (0..bytes.len()).step_by(97) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(
            read_compact(&flipped, &limits).is_err() && read_compact(&bytes[..at], &limits).is_err(),
            "at {at}"
        );
    }
}
