//! The files of other solvers in the commands, and a spot on another board.

use serde_json::{Value, json};

use crate::{Folder, TURN, assert_fields, assert_has};

const PIO: &str = "#Type#NoLimit\n#Range0#AA,33\n#Range1#QQ\n#Board#Ks 9d 7h 4c\n#Pot#50\n#EffectiveStacks#400\n\
    #TurnConfig.BetSize#25\n#TurnConfigIP.RaiseSize#2.5x\n#TurnConfig.RaiseSize#2.5x\n#RiverConfigIP.BetSize#75\n";
const TEXAS: &str = "set_pot 50\nset_effective_stack 200\nset_board Qs,Jh,7h,3c\nset_range_oop KK\nset_range_ip AA\n\
    set_bet_sizes oop,turn,bet,25\nbuild_tree\nset_accuracy 0.5\nstart_solve\n";

fn solved(folder: &Folder, arguments: &str) -> Value {
    let mut result = folder.regretta(&format!("solve {arguments} --iterations 5 --device cpu --json")).json();
    result.as_object_mut().unwrap().retain(|field, _| !["game", "seconds", "out"].contains(&field.as_str()));
    result
}

#[test]
fn a_foreign_file_and_its_exports_give_one_solve() {
    for (text, bet) in [(PIO, "bet 12"), (TEXAS, "bet 13")] {
        let folder = Folder::with(&[("tree.txt", text)]);
        let original = solved(&folder, "tree.txt --out tree.rgt");
        assert_fields(&original, json!({ "root_actions": ["check", bet] }));
        for (from, to) in [("tree.txt", "spot.toml"), ("spot.toml", "script.txt"), ("tree.rgt", "saved.toml")]
        {
            folder.regretta(&format!("export {from} --out {to}")).text();
            assert_eq!(solved(&folder, to), original, "{to}");
        }
        folder.regretta("export spot.toml --out tree.txt").assert_failed(2, &["--overwrite"]);
        assert_eq!(folder.read("tree.txt"), text.as_bytes());
    }
}

#[test]
fn what_a_file_says_of_solving_gets_a_warning() {
    let ran = Folder::with(&[("tree.txt", TEXAS)]).regretta("info tree.txt");
    assert_has(&ran.err, &["warning: tree.txt: line 8:", "`set_accuracy`", "no effect"]);
}

#[test]
fn another_board_is_as_if_the_file_had_it() {
    for (name, text, own) in [("tree.txt", PIO, "Ks 9d 7h 4c"), ("turn.toml", TURN, "Td 9d 6c Qc")] {
        let folder = Folder::with(&[(name, text)]);
        let moved = solved(&folder, &format!("{name} --board As8d3h2c"));
        assert_has(folder.regretta(&format!("info {name} --board As8d3h2c")).text(), &["As 8d 3h 2c"]);
        folder.write(name, text.replace(own, "As 8d 3h 2c"));
        assert_eq!(moved, solved(&folder, name));
    }
    Folder::with(&[]).regretta("solve kuhn_poker --board As8d3h").assert_failed(2, &["--board"]);
}
