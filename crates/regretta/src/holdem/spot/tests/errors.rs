//! What is wrong with a file, and where.

use super::*;

const VALID: &str = "\
board = 'Ks 9d 7h 4c'
pot = 100
stack = 400
chip = 1
rake = { rate = 0.05, cap = 15 }

[ranges]
oop = 'AA,33'
ip = 'QQ'

[turn]
bet = ['50%']
raise = ['3x']

[river]
bet = [75, 'allin']

[river.oop]
donk = []
";

#[test]
fn each_fault_is_named_at_its_line() {
    assert!(parse(VALID).warnings().is_empty());
    for (old, new, line, words) in [
        ("stack", "stacks", 3, "unknown key `stacks`; did you mean `stack`?"),
        ("pot", "Pot", 2, "did you mean `pot`?"),
        ("raise", "riase", 13, "did you mean `raise`?"),
        ("donk", "donks", 19, "did you mean `donk`?"),
        ("river.oop", "river.OOP", 18, "did you mean `oop`?"),
        ("[ranges]", "[range]", 7, "did you mean `ranges`?"),
        ("cap", "cpa", 5, "did you mean `cap`?"),
        ("donk = []", "isomorphism = false", 19, "above the first table"),
        ("chip = 1", "bet = 50", 4, "in the table of a street"),
        ("[turn]", "[preflop]", 12, "a post is the first bet"),
        ("river.oop", "river.ip", 19, "only OOP can donk"),
        (" 4c", "", 1, "add `[flop]`"),
        ("4c", "9d", 1, "`9d` twice"),
        ("7h 4c", "", 1, "2 cards"),
        ("pot = 100", "", 1, "`pot` is missing"),
        ("pot = 100", "pot = -100", 2, "`pot` is -100 and must be above 0"),
        ("pot = 100", "pot = nan", 2, "plain number"),
        ("pot = 100", "pot = '100bb'", 2, "plain number"),
        ("pot = 100", "pot = 1e13", 2, "to 1e12"),
        ("stack = 400", "stack = 0", 3, "no decision to solve"),
        ("chip = 1", "chip = 1e-10", 4, "from 1e-9"),
        ("chip = 1", "isomorphism = 'no'", 4, "`true` or `false`"),
        ("0.05", "5", 5, "can mean 5% or 5 times the pot"),
        ("0.05", "-0.05", 5, "from 0 to under 1"),
        ("0.05", "'nan%'", 5, "plain number"),
        ("rate = 0.05,", "", 5, "no `rate`"),
        ("15", "-15", 5, "`cap` is -15"),
        ("{ rate = 0.05, cap = 15 }", "0.05", 5, "must be a table"),
        ("ip = 'QQ'", "", 7, "lacks `ip`"),
        ("'QQ'", "'KsKh,9d7h'", 9, "the board empties the range `ip`"),
        ("'AA,33'", "'AA:0'", 8, "empty"),
        ("'AA,33'", "'QsQh'\nip = 'QsJs,QhJh'\n#", 9, "no deal is possible"),
        ("'AA,33'", "'''\nAA,\n\n  T9s+,\n33'''", 11, "T9s+"),
        ("'AA,33'", "'oop.txt'", 8, "oop = { file = \"oop.txt\" }"),
        ("['50%']", "[50%]", 12, "not valid TOML at `bet = [50%]`"),
        ("chip = 1", "pot = 1", 4, "duplicate key"),
    ] {
        let text = VALID.replacen(old, new, 1).replace("#\nip = 'QQ'", "");
        assert_refused(&text, line, &[words]);
        assert_refused(&text.replace('\n', "\r\n"), line, &[words]);
    }
    assert_refused("", 1, &["missing"]);
}

#[test]
fn what_has_no_effect_on_this_board_is_allowed_with_a_warning() {
    assert_eq!(
        parse(&VALID.replace("4c", "4c 2s")).warnings(),
        [
            "line 11: `[turn]` has no effect, since the spot starts on the river",
            "line 19: `donk` has no effect on the river, where the spot starts; OOP uses `bet`",
        ]
    );
}

#[test]
fn no_mutation_of_a_file_panics() {
    let options = "add_lines = ['check, bet 20']\nremove_lines = 'bet 50, raise 150'\nmax_raises = 3\n\
                   add_allin = 150\nforce_allin = '67%'\n";
    let valid: Vec<char> = format!("{options}{VALID}raise = '2e, 90c'").chars().collect();
    let pieces: Vec<_> = "0 9 - . , e x c % ' \" [ ] { } = \n \r \\ é ♦ \u{feff} 1e300 e-9 nan allin ''' [flop] 0x1 1979-05-27"
        .split(' ')
        .collect();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let mut text = valid.clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..text.len());
            let end = text.len().min(start + random.usize(..3));
            let piece = if random.bool() { pieces[random.usize(..pieces.len())] } else { "" };
            text.splice(start..end, piece.chars());
        }
        match Spot::parse(&String::from_iter(text), &limits()) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(error.to_string().starts_with("spot:"), "{error}"),
        }
    }
    assert!((250..4000).contains(&accepted), "{accepted} of the mutations are valid");
}
