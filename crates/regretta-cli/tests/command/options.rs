//! Options that do not go with the input, or with each other.

use crate::{Folder, TURN};

#[test]
fn an_option_that_does_not_apply_is_refused() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve kuhn_poker --iterations 1 --out tree.rgt").text();
    folder.regretta("solve turn.toml --iterations 1 --out spot.rgt").text();
    for (arguments, words) in [
        ("show tree.rgt --player 7", "--infoset"),
        ("show tree.rgt --player 7 --line K,J", "--player"),
        ("show tree.rgt --player 7 --infoset K", "player 7"),
        ("show tree.rgt --hands AA", "only a hold'em spot"),
        ("show spot.rgt --player 1 --line check", "--player"),
        ("export tree.rgt --out t.csv --player 1 --line K,J", "--player"),
        ("export tree.rgt --out t.csv --until turn", "only a hold'em spot"),
        ("export spot.rgt --out t.csv --history --line check", "the whole solve"),
        ("export spot.rgt --out t.csv --no-rivers", "are for .rgt"),
        ("export spot.rgt --out t.rgt --until turn", "are for .csv"),
        ("info kuhn_poker --verify", "--verify"),
        ("info turn.toml --verify", "--verify"),
        ("solve kuhn_poker --overwrite", "add --out"),
        ("bench kuhn_poker --overwrite", "--dot"),
    ] {
        folder.assert_keeps(arguments, &[words]);
    }
    let info = folder.regretta("info turn.toml --precision 16");
    assert!(info.text().contains("precision 16") && !info.text().contains("precision f32"), "{info:?}");
}
