//! Spots and ranges on disk.

use std::fs;

use super::*;
use crate::Player;

#[test]
fn a_spot_file_is_known_by_its_extension_in_any_case() {
    assert!(Spot::is_spot_file("a/b.toml") && Spot::is_spot_file("B.TOML"));
    assert!(!Spot::is_spot_file("toml") && !Spot::is_spot_file("b.toml.efg"));
}

#[test]
fn files_from_windows_read_the_same() {
    let text = text("K♠ 9♦ 7♥ 4♣ 2♠", 100.0, 1000.0, "river.bet =\u{a0}50");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    for bytes in [
        marked.as_bytes().to_vec(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [b"# caf\xe9\n", super::text(RIVER, 100.0, 1000.0, "river.bet = 50").as_bytes()].concat(),
    ] {
        fs::write(&path, bytes).unwrap();
        let spot = Spot::load(&path, &limits()).unwrap();
        assert_eq!((spot.board(), actions(&spot, "").as_str()), (river("[river]").board(), "check, bet 50"));
    }
}

#[test]
fn what_an_editor_or_a_country_does_to_a_file_is_named() {
    let clean = text(RIVER, 100.0, 1000.0, "river.bet = 50");
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    for (file, words) in [
        (clean.replace('\'', "’"), ":1: not valid TOML at `board"),
        (format!("{clean}\nriver.raise = '3x’"), "straight quotes"),
        (format!("{clean}\nchip\u{202f}= 1"), "U+202F"),
        (format!("{clean}\nchip = 1 000"), "no comma or space"),
        (format!("{clean}\nlock = {{ line = '', strategy.check = 0,5 }}"), "no comma or space"),
        (format!("{clean}\nadd_lines = 'bet 40,5'"), "write 0.5 for 0,5"),
        (format!("{clean}\nlock = {{ line = 'bet 50,5', strategy = 'call' }}"), "write 0.5 for 0,5"),
        (format!("{{\\rtf1\\ansi {clean}}}"), "rich text"),
        (clean.replace('\n', "\n\0"), "UTF-16 without a byte order mark"),
    ] {
        fs::write(&path, file).unwrap();
        assert_has(&Spot::load(&path, &limits()).unwrap_err(), &[words]);
    }
    let spot = parse(&clean.replace("= 50", "= [33,5]"));
    assert!(spot.warnings()[0].contains("`33,5` can mean one size or two"));
}

#[test]
fn lists_and_quoted_numbers_stand_for_texts_and_numbers() {
    let spot = parse(
        "board = ['Ks', '9d', '7h', '4c', '2s']\npot = '5.5'\nstack = 1_000\n\
         ranges = { oop = ['AA', 'KK'], ip = 33 }\nriver.bet = 'allin'",
    );
    assert_eq!((spot.pot(), spot.summary().combos), (5.5, [9, 6]));
    assert_eq!(actions(&spot, ""), "check, allin 1000");
}

#[test]
fn a_range_file_is_sought_beside_the_spot_and_its_errors_name_both_lines() {
    let folder = tempfile::tempdir().unwrap();
    let [path, range] = ["spot.toml", "ip.txt"].map(|name| folder.path().join(name));
    fs::write(&path, text(RIVER, 100.0, 1000.0, "[river]").replace("'QQ'", "{ file = 'ip.txt' }")).unwrap();
    let load = || Spot::load(&path, &limits());
    assert_has(&load().unwrap_err(), &["spot.toml:4: cannot read the range file", "ip.txt"]);

    fs::write(&range, "\u{feff}KK:0.5,\r\nQQ\r\n").unwrap();
    let weight: f64 = load().unwrap().range(Player(1)).combos().map(|(_, weight)| weight).sum();
    assert_eq!(weight, 3.0 * 0.5 + 6.0);

    fs::write(&range, "KK,\nT9s+\n").unwrap();
    assert_has(&load().unwrap_err(), &["spot.toml:4: ", "ip.txt:2: ", "T9s+"]);
}

#[test]
fn a_missing_file_and_a_huge_one_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spot.toml");
    assert_has(&Spot::load(&path, &limits()).unwrap_err(), &["spot.toml: cannot read"]);
    fs::write(&path, vec![b'#'; 9 << 20]).unwrap();
    assert_has(&Spot::load(&path, &limits()).unwrap_err(), &["spot.toml: ", "over 8 MiB"]);
}

#[test]
fn the_examples_load_without_warnings() {
    for (name, cards) in [("flop", 3), ("turn", 4), ("river", 5)] {
        let path = super::crate_folder().join(format!("../../examples/{name}.toml"));
        let spot = Spot::load(path, &limits()).unwrap();
        assert_eq!((spot.board().len(), spot.warnings()), (cards, &[][..]));
    }
}
