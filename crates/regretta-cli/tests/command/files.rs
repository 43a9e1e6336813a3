//! Game files, in and out.

use std::fs;

use serde_json::json;

use crate::{Folder, PENNIES, assert_fields, assert_near};

#[test]
fn a_file_is_read_whatever_the_case_of_its_extension_and_its_line_ends() {
    let windows = format!("\u{feff}{}", PENNIES.replace('\n', "\r\n"));
    let matrix = r#"NFG 1 R "Pennies" { "Even" "Odd" } { 2 2 } 2 -2 -1 1 -1 1 1 -1"#;
    let files = [("a.efg", PENNIES), ("B.EFG", &windows), ("c.nfg", matrix), ("D.NFG", matrix)];
    let folder = Folder::with(&files);
    for (name, _) in files {
        let result = folder.regretta(&format!("solve {name} --target 1e-5 --json")).json();
        assert_near(&result["values"], &[0.2, -0.2], 2e-5);
    }
}

#[test]
fn an_exported_game_reads_back_as_the_same_game() {
    let folder = Folder::with(&[("LEDUC.EFG", "an older file")]);
    assert_eq!(folder.regretta("export leduc_poker --out LEDUC.EFG --overwrite").text(), "");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);

    // OpenSpiel's numbers.
    let info = folder.regretta("info LEDUC.EFG --json").json();
    assert_fields(&info, json!({ "histories": 9457, "terminals": 5520, "infosets": [468, 468] }));
    let result = folder.regretta("solve LEDUC.EFG --rule cfr+ --iterations 10 --json").json();
    assert_near(&result["nash_conv"], &[1.220877803181], 1e-6);
}

#[test]
fn an_export_that_fails_leaves_the_folder_as_it_was() {
    let folder = Folder::with(&[("old.efg", PENNIES)]);
    fs::create_dir(folder.0.path().join("folder.efg")).unwrap();
    folder.regretta("export chess --out old.efg").assert_failed(2, &["chess"]);
    folder.regretta("export kuhn_poker --out kuhn.csv").assert_failed(2, &["kuhn.csv", ".efg"]);
    folder.regretta("export kuhn_poker --out nowhere/kuhn.efg").assert_failed(1, &["nowhere/kuhn.efg"]);
    folder.regretta("export kuhn_poker --out folder.efg").assert_failed(1, &["folder.efg"]);
    assert_eq!(fs::read_to_string(folder.0.path().join("old.efg")).unwrap(), PENNIES);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn an_export_goes_through_a_symbolic_link() {
    let folder = Folder::with(&[("real.efg", PENNIES)]);
    std::os::unix::fs::symlink("real.efg", folder.0.path().join("link.efg")).unwrap();
    folder.regretta("export kuhn_poker --out link.efg --overwrite").text();
    assert_eq!(folder.regretta("info real.efg --json").json()["histories"], 58);
}
