//! Encodings, paths and the memory limit.

use std::fs;

use super::*;
use crate::ErrorKind;
use crate::game::gambit::read;

#[test]
fn encodings_and_line_ends_do_not_change_the_game() {
    let text = COIN.replace("Ann", "Zoë");
    let marked = format!("\u{feff}{text}");
    let files: [Vec<u8>; 6] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|character| u8::try_from(character).unwrap()).collect(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
    ];
    for file in files {
        let tree = load(file);
        assert_eq!(tree.player_names, ["Zoë", "Bob"]);
        assert_eq!(outline(&tree), outline(&load(&text)));
    }
}

#[test]
fn utf_16_without_a_mark_is_refused_with_advice() {
    let file: Vec<_> = COIN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(refusal(file).ends_with("save the game as UTF-8 text"));
}

#[test]
fn a_file_is_read_to_its_end_and_its_header_picks_the_format() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.EFG");
    for mark in ["", "\u{feff}"] {
        fs::write(&path, format!("{mark}{}", BY_PAYOFFS.replace("Table", &"é".repeat(100_000)))).unwrap();
        let tree = read(&path, roomy()).unwrap();
        assert_eq!((tree.title.chars().count(), tree.sizes().terminals), (100_000, 6));
    }
}

#[test]
fn a_folder_and_a_missing_or_empty_file_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing.efg");
    let empty = folder.path().join("empty.efg");
    fs::write(&empty, "").unwrap();
    let cases = [
        (folder.path(), " this is a folder"),
        (&missing, " cannot read the file"),
        (&empty, "1:1: the file is empty"),
    ];
    for (path, cause) in cases {
        assert_starts(&read(path, roomy()).unwrap_err().to_string(), &format!("{}:{cause}", path.display()));
    }
}

#[cfg(unix)]
#[test]
fn an_endless_device_is_refused_by_its_first_bytes() {
    let error = read("/dev/zero".as_ref(), roomy()).unwrap_err();
    assert_starts(&error.to_string(), "/dev/zero:1:1: expected `EFG` or `NFG`");
}

#[test]
fn a_file_past_the_memory_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // Reading these zeros would give a syntax error instead.
    file.as_file().set_len(2_000_000).unwrap();
    assert_eq!(read(file.path(), budget(1_000_000)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn the_file_counts_against_the_memory_limit() {
    for file in [COIN, BY_PAYOFFS] {
        assert!(parse(file.as_bytes(), "game", budget(100_000)).is_ok());
        let padded = format!("{file}{}", " ".repeat(99_900 - file.len()));
        assert_eq!(parse(padded.as_bytes(), "game", budget(100_000)).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn the_file_counts_once() {
    for file in [COIN, BY_PAYOFFS] {
        let padded = format!("{file}{}", " ".repeat(90_000));
        let tree = parse(padded.as_bytes(), "game", budget(100_000)).unwrap();
        assert!((90_000..100_000).contains(&crate::GameTree::from_tree(tree).memory_bytes(None)));
    }
}

#[test]
fn a_very_wide_or_deep_game_has_a_stub_for_most_sequences_and_a_small_one_for_its_first_moves() {
    let stubs = |file: &str| crate::engine::sequence::cpu::stubs(&super::load(file));
    assert_eq!(stubs(COIN), 3);
    assert_eq!(stubs(&format!("NFG 1 R \"\" {{ \"Ann\" }} {{ 20000 }} {}", "1 ".repeat(20_000))), 20_000);
    let chain: String =
        (1..=20_000).map(|n| format!("p \"\" 1 {n} \"\" {{ \"\" \"\" }} 0 t \"\" 0\n")).collect();
    assert!((30_000..40_000).contains(&stubs(&format!("{HEADER}{chain} t \"\" 0"))));
}

#[test]
fn a_list_that_outgrows_its_text_is_stopped_at_the_limit() {
    let names = "\"\"".repeat(100_000);
    for file in [format!("EFG 2 R \"\" {{ {names}"), format!("{HEADER} p \"\" 1 1 \"\" {{ {names}")] {
        assert_eq!(parse(file.as_bytes(), "game", budget(1_000_000)).unwrap_err().kind(), ErrorKind::Limit);
    }
}
