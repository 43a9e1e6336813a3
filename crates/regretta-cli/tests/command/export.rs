//! `regretta export` of a solution.

use std::fs::File;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::{Value, json};

use crate::{Folder, PENNIES, TURN, assert_fields};

impl Folder {
    /// The rows of an export to each format.
    fn tables(&self, options: &str) -> [Vec<Value>; 3] {
        for format in ["json", "csv", "parquet"] {
            assert_eq!(
                self.regretta(&format!("export a.rgt --out t.{format} --overwrite {options}")).text(),
                ""
            );
        }
        let mut csv = csv::Reader::from_path(self.0.path().join("t.csv")).unwrap();
        let names = csv.headers().unwrap().clone();
        let cell = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
        let csv = csv.records().map(|record| names.iter().zip(record.unwrap().iter().map(cell)).collect());

        let parquet =
            SerializedFileReader::new(File::open(self.0.path().join("t.parquet")).unwrap()).unwrap();
        let cell = |(name, field): (String, Field)| match field {
            Field::Str(text) => (name, json!(text)),
            Field::Long(number) => (name, json!(number)),
            Field::Double(number) => (name, json!(number)),
            Field::Bool(flag) => (name, json!(flag)),
            _ => (name, Value::Null),
        };
        let parquet = parquet
            .get_row_iter(None)
            .unwrap()
            .map(|row| row.unwrap().into_columns().into_iter().map(cell).collect());
        [serde_json::from_slice(&self.read("t.json")).unwrap(), csv.collect(), parquet.collect()]
    }

    /// The rows that all formats have.
    fn table(&self, options: &str) -> Vec<Value> {
        let [json, csv, parquet] = self.tables(options);
        assert!(json == csv && json == parquet);
        json
    }
}

#[test]
fn a_spot_s_table_has_what_show_says_whole_or_from_a_node_down() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve turn.toml --iterations 20 --out a.rgt").text();
    let (whole, line) = (folder.table(""), |row: &Value| row["line"].as_str().unwrap().to_string());
    let shown = folder.regretta("show a.rgt --line bet,call,As,check --json").json();
    let rows: Vec<_> = whole.iter().filter(|row| row["line"] == shown["line"]).collect();
    assert_eq!(rows.len(), 2 * shown["hands"].as_object().unwrap().len());
    for (index, row) in rows.iter().enumerate() {
        let (hand, action) = (&shown["hands"][row["hand"].as_str().unwrap()], index % 2);
        let expected = json!({
            "board": "Td 9d 6c Qc As", "player": 1, "action": shown["actions"][action], "frequency": hand["strategy"][action],
            "action_value": hand["action_values"][action], "value": hand["value"], "equity": hand["equity"], "weight": hand["weight"],
        });
        assert_fields(row, expected);
    }
    let part =
        |keep: &dyn Fn(&Value) -> bool| whole.iter().filter(|row| keep(row)).cloned().collect::<Vec<_>>();
    assert!(folder.table("--line check,check") == part(&|row| line(row).starts_with("check, check")));
    assert!(folder.table("--until turn") == part(&|row| row["board"] == "Td 9d 6c Qc"));
    folder.regretta("export a.rgt --out t.csv --until flop").assert_failed(2, &["street"]);
    folder.regretta("export a.rgt --out t.csv --line bet,fold").assert_failed(2, &["nobody acts"]);
    folder.regretta("export a.rgt --out t.xlsx").assert_failed(2, &[".csv or .json or .parquet"]);
}

#[test]
fn a_game_s_table_has_each_action_of_each_infoset_under_the_node() {
    let folder = Folder::with(&[]);
    folder.regretta("solve kuhn_poker --iterations 50 --out a.rgt").text();
    assert_eq!(folder.table("").len(), 24);
    // A king that checks meets a jack or a queen, and then perhaps a bet.
    let infosets = |options| {
        folder.table(options).iter().step_by(2).map(|row| row["player"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(infosets("--line K,J,check").len(), 2);
    assert_eq!(infosets("--infoset K").iter().filter(|&player| player == 1).count(), 4);
}

#[test]
fn the_history_ends_with_the_result() {
    let folder = Folder::with(&[]);
    let result = folder.regretta("solve leduc_poker --rule cfr+ --iterations 100 --out a.rgt --json").json();
    let history = folder.table("--history");
    assert_eq!(
        history.iter().map(|row| row["iteration"].clone()).collect::<Value>(),
        json!([4, 16, 36, 64, 100])
    );
    assert_fields(&history[4], json!({ "nash_conv": result["nash_conv"], "value_1": result["values"][1] }));
    let earlier = folder.regretta("solve leduc_poker --rule cfr+ --iterations 16 --json").json();
    assert_eq!(history[1]["exploitability"], earlier["exploitability"]);
}

#[test]
fn a_label_becomes_no_formula_and_steers_no_terminal() {
    let (formula, escape) = (" =SUM(A1);@cmd", "\u{1b}[2J\u{9b}0m\u{202e}x");
    let folder = Folder::with(&[(
        "odd.efg",
        &PENNIES.replace("heads", formula).replace("tails", escape).replace("hide", "-1+1"),
    )]);
    folder.regretta("solve odd.efg --out a.rgt").text();
    let [json, csv, parquet] = folder.tables("");
    assert!(json == parquet && json[0]["infoset"] == "-1+1" && json[1]["action"] == escape);
    assert_eq!(csv[0]["infoset"], "'-1+1");
    assert_eq!(csv[0]["action"].as_str().unwrap().replace(' ', ""), "'=SUM(A1);'@cmd");
    let printed = ["show a.rgt", "show a.rgt --json", "show a.rgt --line x"]
        .map(|arguments| folder.regretta(arguments));
    let files = ["t.csv", "t.json"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    for text in printed.iter().map(|ran| format!("{}{}", ran.out, ran.err)).chain(files) {
        assert!(text.contains("[2J") && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn a_solution_gives_its_game_back() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    for (game, copy) in [("turn.toml", "copy.toml"), ("leduc_poker", "copy.efg")] {
        let first =
            folder.regretta(&format!("solve {game} --iterations 0 --out a.rgt --overwrite --json")).json();
        folder.regretta(&format!("export a.rgt --out {copy}")).text();
        assert_eq!(
            folder.regretta(&format!("solve {copy} --iterations 0 --json")).json()["nash_conv"],
            first["nash_conv"]
        );
    }
}
