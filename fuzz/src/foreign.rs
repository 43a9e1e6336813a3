//! The files of PioSOLVER and of TexasSolver, and UPI.

use std::io;
use std::sync::LazyLock;

use regretta::holdem::{Range, Spot};
use regretta_upi::Files;

use crate::holdem::reads_back;
use crate::options;

pub(crate) fn pio(bytes: &[u8]) {
    read("#Range0#AhAd\n#Range1#QsQh,8c8d\n", bytes);
}

pub(crate) fn texas(bytes: &[u8]) {
    read("set_range_oop AA\nset_range_ip QQ\n", bytes);
}

/// The `start` shows whose file it is.
fn read(start: &str, bytes: &[u8]) {
    let text = format!("{start}{}", String::from_utf8_lossy(bytes));
    let limits = options(4).limits;
    // With `=` it could be a spot file, which may name others.
    let Some(Ok(spot)) = (!text.contains('=')).then(|| Spot::parse(&text, &limits)) else { return };
    reads_back(&spot);
    if let Ok(script) = spot.to_pio_script() {
        assert_eq!(Spot::parse(&script.text, &limits).unwrap().entries(), spot.entries());
    }
}

pub(crate) fn upi(bytes: &[u8]) {
    static TREE: LazyLock<String> = LazyLock::new(|| {
        format!(
            "set_range OOP {}\nset_range IP {}\nset_board Ks9d7h4c\nset_pot 0 0 100\nset_eff_stack 100\nadd_line 50 50 100\nbuild_tree\n",
            vector("AhAd, 3h3d"),
            vector("QsQh")
        )
    });
    static HAND: LazyLock<String> = LazyLock::new(|| vector("AhAd, QsQh"));
    let text = String::from_utf8_lossy(bytes);
    // These take as long as they are told to, or work on every pair of hands.
    let slow = [
        "take_a_break",
        "wait_for_solver",
        "bench",
        "preflop",
        "calc_eq ",
        "calc_eq_pp",
        "show_nuts",
        "set_threads",
    ];
    if slow.iter().any(|command| text.contains(command)) || text.matches('$').count() > 16 {
        return;
    }
    // The fuzzer would never come upon 1,326 numbers.
    let commands = format!("{}{}", *TREE, text.replace('$', &HAND));
    regretta_upi::serve(io::Cursor::new(commands), &mut io::sink(), options(8), Files::Refused).unwrap();
}

fn vector(range: &str) -> String {
    range.parse::<Range>().unwrap().weights().iter().map(|weight| format!("{weight} ")).collect()
}
