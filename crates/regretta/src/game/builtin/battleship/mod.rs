//! Battleship: two players take turns to place their ships in secret, then to shoot, until a fleet is sunk or
//! the shots run out. A player gains the value of the ships they sank, and pays for those they lost.

mod battle;
mod fleets;

use std::fmt;
use std::ops::Range;

use self::fleets::{Cells, Fleet, MAX_SIDE, Placement, bit};
use super::names::{Cell, Name};
use super::parameters::{count, finite, list};
use super::{Parameters, Purpose, check_length};
use crate::{Error, Game, Limits, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] = &[
    "board_width",
    "board_height",
    "ship_sizes",
    "ship_values",
    "num_shots",
    "allow_repeated_shots",
    "loss_multiplier",
];

const MAX_SHIPS: usize = 26;
/// A move looks through them all.
const MAX_FLEETS: usize = 100_000;
/// Only a board of one or two cells can have this many shots within the history limit. The names of its
/// infosets then take memory that grows with the square of the shots.
const MAX_SHOTS: usize = 1000;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    let columns = parameters.count("board_width", 10, 1..)?;
    let rows = parameters.count("board_height", 10, 1..)?;
    let (sizes, values) = ships(parameters)?;
    let shots = parameters.count("num_shots", 50, 1..)?;
    let repeats = parameters.flag("allow_repeated_shots", true)?;
    let loss_multiplier = parameters.read("loss_multiplier", 1.0, finite, "a finite number")?;
    let cells = rows.saturating_mul(columns);
    if !repeats && shots > cells {
        return Err(Error::input(format!(
            "`num_shots` of `battleship` is {shots}, but without repeated shots the board has room for {cells}"
        )));
    }

    if rows.max(columns) > MAX_SIDE {
        // A board that is too large to solve with any ship is refused as such.
        purpose.check_size(|| battle::histories(cells, 1, shots, repeats))?;
        parameters.count("board_width", 10, 1..=MAX_SIDE)?;
        parameters.count("board_height", 10, 1..=MAX_SIDE)?;
    }
    let no_room = || {
        Error::input(format!(
            "the ships do not fit on a board {columns} wide and {rows} high; change `ship_sizes` or the board"
        ))
    };
    let ship_cells = sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size));
    if ship_cells > cells {
        return Err(no_room());
    }
    let battle = battle::histories(cells, ship_cells, shots, repeats);
    // So many fleets put the game clearly past the history limit, if that holds.
    let enough = 2.0 * (Limits::MAX_HISTORIES as f64 / battle).sqrt();
    let enough = if purpose.check_size(|| f64::INFINITY).is_ok() { MAX_FLEETS } else { enough as usize };
    let fleets = fleets::all(rows as u8, columns as u8, &sizes, enough)?;
    if fleets.is_empty() {
        return Err(no_room());
    }
    purpose.check_size(|| (fleets.len() as f64).powi(2) * battle)?;
    check_length("ways to place a fleet", fleets.len() as f64, MAX_FLEETS)?;
    if shots > MAX_SHOTS {
        return Err(Error::limit(format!("`num_shots` of `battleship` is past the limit of {MAX_SHOTS}")));
    }

    let board = Cell::all(rows as u8, columns as u8).collect();
    purpose.make(Battleship { board, fleets, values, shots, repeats, loss_multiplier })
}

/// The size and the value of each ship.
fn ships(parameters: &Parameters) -> Result<(Vec<usize>, Vec<f64>)> {
    let sizes = parameters.read(
        "ship_sizes",
        vec![2, 3, 3, 4, 5],
        |text| list(text, count).filter(|sizes| sizes.len() <= MAX_SHIPS && !sizes.contains(&0)),
        &format!("a list such as `[2;3]` of 1 to {MAX_SHIPS} whole numbers of at least 1"),
    )?;
    let values = parameters.read(
        "ship_values",
        vec![1.0; 5],
        |text| list(text, |item| finite(item).filter(|&value| value >= 0.0)),
        "a list such as `[1;2.5]` of finite numbers of at least 0",
    )?;
    if sizes.len() != values.len() {
        return Err(Error::input(format!(
            "`ship_sizes` has a length of {} and `ship_values` of {}; give both, with one entry for each ship",
            sizes.len(),
            values.len()
        )));
    }
    Ok((sizes, values))
}

struct Battleship {
    board: Vec<Cell>,
    fleets: Vec<Fleet>,
    values: Vec<f64>,
    /// How many shots each player has.
    shots: usize,
    repeats: bool,
    loss_multiplier: f64,
}

#[derive(Clone)]
struct State {
    /// For each player, the run of [`Battleship::fleets`] that starts with the ships placed so far.
    fleets: [Range<usize>; 2],
    /// The ships placed by both players together.
    placed: usize,
    /// The shots of both players in turn. A board of two cells allows too many for an inline list.
    shots: Vec<Cell>,
    /// The cells at which each player has shot.
    shot_at: [Cells; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Place(Placement),
    Shoot(Cell),
}

impl Game for Battleship {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> State {
        let all = 0..self.fleets.len();
        State { fleets: [all.clone(), all], placed: 0, shots: Vec::new(), shot_at: [0; 2] }
    }

    fn turn(&self, state: &State) -> Turn<Action> {
        let mover = state.mover();
        let ship = state.placed / 2;
        if ship < self.values.len() {
            let fleets = &self.fleets[state.fleets[mover].clone()];
            let runs = fleets.chunk_by(|one, other| one[ship] == other[ship]);
            return Turn::Decision(
                Player(mover),
                runs.map(|run| Action::Place(run[0][ship].placement)).collect(),
            );
        }
        // Only the last shot, which was at the mover, can have ended the game.
        if state.shots.len() == 2 * self.shots || self.sunk(state, mover).all(|sunk| sunk) {
            let [first, second] = [0, 1].map(|owner| {
                let lost = self.sunk(state, owner).zip(&self.values).filter(|&(sunk, _)| sunk);
                lost.fold(0.0, |sum, (_, value)| sum + value)
            });
            let multiplier = self.loss_multiplier;
            return Turn::Terminal(vec![second - multiplier * first, first - multiplier * second]);
        }
        let mut shots = Vec::with_capacity(self.board.len());
        let open = self.board.iter().filter(|&&cell| self.repeats || state.shot_at[mover] & bit(cell) == 0);
        shots.extend(open.copied().map(Action::Shoot));
        Turn::Decision(Player(mover), shots)
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mover = state.mover();
        match *action {
            Action::Place(placement) => {
                let run = &state.fleets[mover];
                let ship = state.placed / 2;
                let fleets = &self.fleets[run.clone()];
                let mut next = State { placed: state.placed + 1, ..state.clone() };
                let start = fleets.partition_point(|fleet| fleet[ship].placement < placement);
                let end = fleets.partition_point(|fleet| fleet[ship].placement <= placement);
                next.fleets[mover] = run.start + start..run.start + end;
                next
            }
            Action::Shoot(cell) => {
                let shots = [&state.shots[..], &[cell]].concat();
                let mut next = State { fleets: state.fleets.clone(), shots, ..*state };
                next.shot_at[mover] |= bit(cell);
                next
            }
        }
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let mut name = Name::of(player);
        name.text("[");
        for (index, ship) in self.fleet(state, player.0)[..state.placed / 2].iter().enumerate() {
            ship.placement.write(name.text(if index == 0 { "" } else { " " }));
        }
        name.text("]");
        let enemy = self.fleet(state, 1 - player.0);
        let mut shot_at = 0;
        for (turn, &cell) in state.shots.iter().enumerate() {
            if turn % 2 != player.0 {
                name.event().text("(").cell(cell).text(")");
                continue;
            }
            shot_at |= bit(cell);
            let result = match enemy.iter().find(|ship| ship.cells & bit(cell) != 0) {
                None => " miss",
                Some(ship) if ship.cells & !shot_at == 0 => " sunk",
                Some(_) => " hit",
            };
            name.event().cell(cell).text(result);
        }
        name.finish()
    }
}

impl Battleship {
    /// A fleet that starts with the ships that `owner` has placed.
    fn fleet(&self, state: &State, owner: usize) -> &Fleet {
        &self.fleets[state.fleets[owner].start]
    }

    /// Whether each of `owner`'s ships is sunk.
    fn sunk(&self, state: &State, owner: usize) -> impl Iterator<Item = bool> {
        let shot_at = state.shot_at[1 - owner];
        self.fleet(state, owner).iter().map(move |ship| ship.cells & !shot_at == 0)
    }
}

impl State {
    fn mover(&self) -> usize {
        (self.placed + self.shots.len()) % 2
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Place(placement) => {
                let mut name = Name::new();
                placement.write(name.text("place "));
                f.write_str(&name.finish())
            }
            Self::Shoot(cell) => write!(f, "shoot {cell}"),
        }
    }
}
