//! The 13×13 grid of hold'em hands: pairs on the diagonal, suited hands above it and offsuit hands below.

use std::io::{self, Write};

use console::Style;
use regretta::holdem::{Action, Combo, Range};

const RANKS: [char; 13] = ['A', 'K', 'Q', 'J', 'T', '9', '8', '7', '6', '5', '4', '3', '2'];
const SCREEN_WIDTH: usize = 80;
/// This is the most that fits the screen, with a gap between cells.
const CELL_WIDTH: usize = 5;
/// Blocks that fill one to seven eighths of a column, from the left.
const EIGHTHS: [char; 7] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉'];

// No two actions differ only as red does from green, and bets darken as they grow.
const FOLD: Paint = Paint { background: 25, foreground: WHITE };
const PASSIVE: Paint = Paint { background: 37, foreground: BLACK };
const BETS: [Paint; 6] = [
    Paint { background: 222, foreground: BLACK },
    Paint { background: 214, foreground: BLACK },
    Paint { background: 202, foreground: BLACK },
    Paint { background: 160, foreground: WHITE },
    Paint { background: 124, foreground: WHITE },
    Paint { background: 88, foreground: WHITE },
];
const HELD: Paint = BETS[1];
const NOT_HELD: Paint = Paint { background: 239, foreground: WHITE };
const ABSENT: Paint = Paint { background: 235, foreground: 242 };
const BLACK: u8 = 16;
const WHITE: u8 = 231;

/// Fills each cell by the mean weight of its combos.
pub(crate) fn write_range(out: &mut dyn Write, range: &Range) -> io::Result<()> {
    let share = |cell: StartingHand| {
        let weights =
            range.combos().filter(|&(combo, _)| StartingHand::of(combo) == cell).map(|(_, weight)| weight);
        weights.reduce(|sum, weight| sum + weight).map(|sum| sum / cell.combos())
    };
    if console::colors_enabled() {
        return write_painted(out, |cell| share(cell).map(|held| vec![(HELD, held), (NOT_HELD, 1.0 - held)]));
    }
    write_plain(out, |cell| {
        share(cell).map(|held| match 100.0 * held {
            100.0 => cell.label(),
            ..1.0 => "<1%".into(),
            percent if percent > 99.0 => ">99%".into(),
            percent => format!("{percent:.0}%"),
        })
    })
}

/// A combo of a strategy that is drawn.
pub(crate) struct Hand<'a> {
    pub combo: Combo,
    /// What it counts for in the average of its cell.
    pub weight: f64,
    /// The probability of each action.
    pub strategy: &'a [f64],
}

/// Draws what each cell does on average.
pub(crate) fn write_strategy(out: &mut dyn Write, actions: &[Action], hands: &[Hand]) -> io::Result<()> {
    draw_strategy(out, actions, hands, console::colors_enabled())
}

fn draw_strategy(out: &mut dyn Write, actions: &[Action], hands: &[Hand], coloured: bool) -> io::Result<()> {
    let mut cells: [[Mix; 13]; 13] = Default::default();
    let mut overall = Mix::default();
    for hand in hands {
        let cell = StartingHand::of(hand.combo);
        cells[cell.row][cell.column].add(hand);
        overall.add(hand);
    }
    let shares = |cell: StartingHand| cells[cell.row][cell.column].shares();
    let keys = keys(actions);
    if coloured {
        write_painted(out, |cell| Some(keys.iter().map(|key| key.paint).zip(shares(cell)?).collect()))?;
    } else {
        write_plain(out, |cell| {
            let (key, share) = keys.iter().zip(shares(cell)?).max_by(|a, b| a.1.total_cmp(&b.1))?;
            let percent = (100.0 * share).round();
            Some(if percent < 100.0 { format!("{}:{percent}", key.code) } else { key.code.clone() })
        })?;
    }
    let legend = actions.iter().zip(&keys).zip(overall.shares().unwrap_or_default());
    let legend = legend.map(|((action, key), share)| {
        let mark = if coloured { key.paint.apply("  ") } else { format!("{} =", key.code) };
        format!("{mark} {action}: {:.1}%", 100.0 * share)
    });
    writeln!(out, "\n{}", wrap(legend))?;
    if !coloured {
        writeln!(out, "A cell has its likeliest action, and the per cent if that is under 100.")?;
    }
    Ok(())
}

/// One of the 169 hands, such as `AKs`, by its cell of the grid.
#[derive(Clone, Copy, PartialEq)]
struct StartingHand {
    row: usize,
    column: usize,
}

impl StartingHand {
    fn of(combo: Combo) -> Self {
        let cards = combo.cards();
        let [high, low] = cards.map(|card| RANKS.len() - 1 - usize::from(card.rank()));
        if cards[0].suit() == cards[1].suit() {
            Self { row: high, column: low }
        } else {
            Self { row: low, column: high }
        }
    }

    fn label(self) -> String {
        let suffix = if self.row == self.column {
            ""
        } else if self.row < self.column {
            "s"
        } else {
            "o"
        };
        format!("{}{}{suffix}", RANKS[self.row.min(self.column)], RANKS[self.row.max(self.column)])
    }

    fn combos(self) -> f64 {
        if self.row == self.column {
            6.0
        } else if self.row < self.column {
            4.0
        } else {
            12.0
        }
    }
}

/// The weight that takes each action.
#[derive(Default)]
struct Mix(Vec<f64>);

impl Mix {
    fn add(&mut self, hand: &Hand) {
        self.0.resize(hand.strategy.len(), 0.0);
        self.0.iter_mut().zip(hand.strategy).for_each(|(sum, probability)| *sum += hand.weight * probability);
    }

    fn shares(&self) -> Option<Vec<f64>> {
        let total: f64 = self.0.iter().sum();
        (total > 0.0).then(|| self.0.iter().map(|weight| weight / total).collect())
    }
}

/// What stands for an action, with colours and without.
struct Key {
    paint: Paint,
    code: String,
}

fn keys(actions: &[Action]) -> Vec<Key> {
    let is_sized = |action: &&Action| matches!(action, Action::Bet(_) | Action::Raise(_));
    let sizes = actions.iter().filter(is_sized).count();
    let key = |(at, action): (usize, &Action)| {
        let size = actions[..at].iter().filter(is_sized).count();
        // The darkest is kept for all-in, and a few sizes are spread over the others.
        let shade = match sizes {
            0..=1 => 2,
            2 => 1 + 2 * size,
            3..=4 => 1 + size,
            _ => size * (BETS.len() - 1) / sizes,
        };
        // A cell has room for one digit, so the tenth size is `a`.
        let number =
            if sizes > 1 { String::from_iter(char::from_digit(size as u32 + 1, 36)) } else { String::new() };
        let (paint, code) = match action {
            Action::Fold => (FOLD, "F".into()),
            Action::Check => (PASSIVE, "X".into()),
            Action::Call => (PASSIVE, "C".into()),
            Action::Bet(_) => (BETS[shade], format!("B{number}")),
            Action::Raise(_) => (BETS[shade], format!("R{number}")),
            _ => (BETS[BETS.len() - 1], "A".into()),
        };
        Key { paint, code }
    };
    actions.iter().enumerate().map(key).collect()
}

/// Two of the 256 colours, which terminal themes leave alone, unlike the first 16.
#[derive(Clone, Copy, PartialEq)]
struct Paint {
    background: u8,
    foreground: u8,
}

impl Paint {
    fn apply(self, text: &str) -> String {
        Style::new()
            .color256(self.foreground)
            .on_color256(self.background)
            .force_styling(true)
            .apply_to(text)
            .to_string()
    }
}

/// `parts` gives the shares of a cell from left to right, or `None` if it is out of the range.
fn write_painted(
    out: &mut dyn Write,
    parts: impl Fn(StartingHand) -> Option<Vec<(Paint, f64)>>,
) -> io::Result<()> {
    for row in 0..RANKS.len() {
        let cells = (0..RANKS.len()).map(|column| {
            let cell = StartingHand { row, column };
            painted(&cell.label(), &parts(cell).unwrap_or_else(|| vec![(ABSENT, 1.0)]))
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join(" "))?;
    }
    Ok(())
}

/// A column has one colour behind a letter. A blank one can have two, split to the nearest eighth.
fn painted(label: &str, parts: &[(Paint, f64)]) -> String {
    let paint_at = |eighth: usize| {
        let mut left = (eighth as f64 + 0.5) / (8 * CELL_WIDTH) as f64;
        let part = parts.iter().find(|(_, share)| {
            left -= share;
            left < 0.0
        });
        part.map_or(ABSENT, |part| part.0)
    };
    let label = format!("{label:^CELL_WIDTH$}");
    let columns = label.chars().enumerate().map(|(column, letter)| {
        let eighths: [Paint; 8] = std::array::from_fn(|eighth| paint_at(8 * column + eighth));
        let mut runs: Vec<_> = eighths.chunk_by(Paint::eq).collect();
        while runs.len() > if letter == ' ' { 2 } else { 1 } {
            runs.remove((0..runs.len()).min_by_key(|&run| runs[run].len()).unwrap_or_default());
        }
        match runs[..] {
            [left, right] => (
                Paint { foreground: left[0].background, background: right[0].background },
                EIGHTHS[left.len() - 1],
            ),
            _ => (runs[0][0], letter),
        }
    });
    let columns: Vec<_> = columns.collect();
    let stretches = columns.chunk_by(|one, other| one.0 == other.0);
    stretches.map(|same| same[0].0.apply(&same.iter().map(|column| column.1).collect::<String>())).collect()
}

/// `text` gives what a cell shows, or `None` if it is out of the range.
fn write_plain(out: &mut dyn Write, text: impl Fn(StartingHand) -> Option<String>) -> io::Result<()> {
    let header: String = RANKS.iter().map(|rank| format!(" {rank:>CELL_WIDTH$}")).collect();
    writeln!(out, " {header}")?;
    for (row, rank) in RANKS.iter().enumerate() {
        write!(out, "{rank}")?;
        for column in 0..RANKS.len() {
            write!(out, " {:>CELL_WIDTH$}", text(StartingHand { row, column }).as_deref().unwrap_or("."))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "Suited hands are above the diagonal, and offsuit hands below.")
}

/// Breaks lines only between items.
fn wrap(items: impl Iterator<Item = String>) -> String {
    const GAP: &str = "   ";
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let fits = |line: &str| console::measure_text_width(&format!("{line}{GAP}{item}")) <= SCREEN_WIDTH;
        match lines.last_mut() {
            Some(line) if fits(line) => line.extend([GAP, &item]),
            _ => lines.push(item),
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests;
