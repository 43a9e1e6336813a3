//! The commands with which PioSOLVER's scripts and clients describe a tree.

use std::collections::BTreeMap;

use super::super::fit::{Listed, fit};
use super::lines::{Change, Lines, Start, passive};
use crate::holdem::decimal::Decimal;
use crate::holdem::flops::ALL_FLOPS;
use crate::holdem::spot::config::utility::MOST_POINTS;
use crate::holdem::spot::rules::Next;
use crate::holdem::spot::state::Move;
use crate::holdem::spot::walker::Choice;
use crate::holdem::{
    BetSizes, Card, Flop, Flops, Line, Payout, Rake, Range, Seat, SpotConfig, Street, Utility,
};
use crate::message::quote;
use crate::{Error, Player, Result};

/// PioSOLVER's own amounts end at 65,535.
pub(super) const MOST_CHIPS: f64 = 1e9;

/// What the commands so far have said of the next tree: its ranges, board, amounts, lines and flops.
///
/// ```
/// use regretta::holdem::Action;
/// use regretta::holdem::pio::{Effect, Setup};
///
/// let mut setup = Setup::default();
/// setup.apply("set_board", &["Ks9d7h4c2s"])?;
/// setup.apply("set_pot", &["0", "0", "100"])?;
/// setup.apply("set_eff_stack", &["300"])?;
/// setup.apply("add_line", &["50", "300"])?;
/// let Effect::Tree(config) = setup.apply("build_tree", &[])? else { unreachable!() };
/// assert_eq!(config.build(&Default::default())?.root_actions(), [Action::Check, Action::Bet(50.0)]);
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub(super) ranges: [Option<Range>; 2],
    pub(super) board: Vec<Card>,
    /// What OOP and IP have put in, and the dead money.
    pub(super) pot: [u32; 3],
    pub(super) stack: u32,
    pub(super) lines: Lines,
    preflop_lines: Lines,
    preflop: Option<PreflopTree>,
    /// The flops for a preflop tree, with their weights.
    pub subset: Vec<(Flop, f64)>,
    /// Each player's utility, by the final stack.
    icm_points: [BTreeMap<u32, f64>; 2],
}

/// The tree of the last `build_preflop_tree`, with what was added after its flops.
#[derive(Debug, Clone)]
struct PreflopTree {
    /// It has no betting yet.
    config: SpotConfig,
    start: Start,
    listed: Listed,
}

/// What a command asks of whoever holds the tree.
#[derive(Debug, Clone)]
pub enum Effect {
    /// Nothing, since it is for the next tree.
    Noted,
    /// To take this as the tree.
    Tree(Box<SpotConfig>),
    /// To play the present tree for this.
    Payout(Payout),
    /// The command does not describe a tree.
    Unknown,
}

impl Setup {
    /// Takes one command.
    ///
    /// # Errors
    ///
    /// If its arguments are wrong, or it comes before what it needs. The message starts as PioSOLVER's does, where that is known.
    pub fn apply(&mut self, command: &str, arguments: &[&str]) -> Result<Effect> {
        match (command, arguments) {
            ("build_tree", _) => return Ok(Effect::Tree(self.config()?.into())),
            ("build_preflop_tree", _) => return Ok(Effect::Tree(self.build_preflop_tree()?.into())),
            ("add_all_flops", _) => return Ok(Effect::Tree(self.with_flops()?.into())),
            ("set_rake", _) => return rake(arguments).map(Effect::Payout),
            ("set_icm", _) => return self.utility(arguments).map(Effect::Payout),

            ("set_range", [player, weights @ ..]) => self.ranges[seat(player)?] = Some(range(weights)?),
            ("set_board", cards) => self.board = Card::parse_board(&cards.concat()).map_err(incorrect)?,
            ("set_pot", [oop, ip, dead]) => self.pot = [amount(oop)?, amount(ip)?, amount(dead)?],
            ("set_eff_stack", [stack]) => self.stack = amount(stack)?,
            // Suits that play alike are always solved once, and a lock that tells them apart undoes that.
            ("set_isomorphism", ["0" | "1", "0" | "1"]) => {}
            ("add_line", [_, ..]) => self.lines.change(self.start()?, Change::Add, &amounts(arguments)?)?,
            ("remove_line", [_, ..]) => {
                self.lines.change(self.start()?, Change::Remove, &amounts(arguments)?)?
            }
            ("force_line", [_, ..]) => {
                self.lines.change(self.start()?, Change::Force, &amounts(arguments)?)?
            }
            ("clear_lines", _) => self.lines = Lines::default(),

            ("add_preflop_line", [_, ..]) => self.change_preflop(Change::Add, arguments)?,
            ("remove_preflop_line", [_, ..]) => self.change_preflop(Change::Remove, arguments)?,
            ("clear_preflop_lines", _) => self.preflop_lines = Lines::default(),
            ("add_to_subset", [weight, cards @ ..]) => {
                self.add_to_subset(number(weight)?, &cards.concat())?
            }
            ("reset_subset", _) => self.subset.clear(),
            ("add_schematic_tree", [exit]) => self.add_schematic_tree(exit)?,

            ("set_icm_point", [player, stack, value]) => {
                self.set_icm_point(seat(player)?, amount(stack)?, number(value)?)?
            }
            ("reset_icm_tables", _) => self.icm_points = Default::default(),
            _ => {
                return usage(command).map_or(Ok(Effect::Unknown), |usage| {
                    Err(incorrect(format!("write `{command} {usage}`")))
                });
            }
        }
        Ok(Effect::Noted)
    }

    /// The board that was set last. It may be empty.
    pub fn board(&self) -> &[Card] {
        &self.board
    }

    /// The range that was set last, or else any two cards.
    ///
    /// # Panics
    ///
    /// If `player` is neither 0 nor 1.
    pub fn range(&self, player: Player) -> Range {
        self.ranges[player.0].clone().unwrap_or_else(|| Range::from_fn(|_| 1.0))
    }

    /// Whether each player has a point of utility.
    pub fn has_icm_points(&self) -> bool {
        self.icm_points.iter().all(|points| !points.is_empty())
    }

    /// Takes the ranges, the board and the amounts of a tree that was loaded. The lines stay as they are.
    pub fn take_from(&mut self, config: &SpotConfig) {
        let [oop, ip] = &config.seats;
        self.ranges = [oop, ip].map(|seat| Some(seat.range.clone()));
        self.board.clone_from(&config.board);
        self.pot = [oop.posted, ip.posted, config.pot].map(|chips| chips as u32);
        self.stack = config.effective_stack() as u32;
    }

    /// The config with no betting.
    pub(super) fn situation(&self) -> SpotConfig {
        let seats = [0, 1].map(|seat| Seat::new(self.stack.into(), self.range(Player(seat))));
        SpotConfig { chip: 1.0, ..SpotConfig::new(self.board.clone(), self.pot[2].into(), seats) }
    }

    pub(super) fn start(&self) -> Result<Start> {
        let [oop, ip, _] = self.pot;
        if self.board.is_empty() || self.stack <= oop || oop != ip {
            return Err(Error::input(
                "the board, the pot and the stack must be set first, as in `set_pot 0 0 100`",
            ));
        }
        Ok(Start { street: Street::of(&self.board), posted: [oop, ip], stack: self.stack })
    }

    fn config(&mut self) -> Result<SpotConfig> {
        let start = self.start()?;
        if start.posted != [0; 2] {
            return Err(Error::input(
                "after the flop nobody has put in anything yet; write `set_pot 0 0` and the whole pot",
            ));
        }
        if self.lines.is_empty() {
            return Err(Error::input("the tree has no lines; add one with `add_line`"));
        }
        with_lines(self.situation(), start.street, self.lines.at(start)?)
    }

    fn preflop_start(&self) -> Result<Start> {
        let [oop, ip, _] = self.pot;
        if self.stack <= oop.max(ip) || oop.max(ip) == 0 {
            return Err(Error::input(
                "the blinds and a larger stack must be set first, as in `set_pot 10 5 0`",
            ));
        }
        Ok(Start { street: Street::Preflop, posted: [oop, ip], stack: self.stack })
    }

    fn change_preflop(&mut self, change: Change, totals: &[&str]) -> Result<()> {
        self.preflop_lines.change(self.preflop_start()?, change, &amounts(totals)?)
    }

    fn build_preflop_tree(&mut self) -> Result<SpotConfig> {
        let start = self.preflop_start()?;
        let mut config = self.situation();
        config.board.clear();
        config.seats.iter_mut().zip(start.posted).for_each(|(seat, posted)| seat.posted = posted.into());
        let listed = self.preflop_lines.at(start)?.clone();
        let built = with_lines(config.clone(), Street::Preflop, &listed)?;
        self.preflop = Some(PreflopTree { config, start, listed });
        Ok(built)
    }

    fn add_to_subset(&mut self, weight: f64, cards: &str) -> Result<()> {
        let flop = cards.parse().map_err(incorrect)?;
        if weight <= 0.0 || self.subset.len() as f64 == ALL_FLOPS {
            return Err(incorrect(format!("a subset has up to {ALL_FLOPS} flops, with weights above 0")));
        }
        self.subset.push((flop, weight));
        Ok(())
    }

    /// Has the present lines follow the flop at one `exit` of the preflop tree.
    fn add_schematic_tree(&mut self, exit: &str) -> Result<()> {
        let start = Start { street: Street::Flop, ..self.start()? };
        let tree = self.preflop.as_mut().ok_or_else(|| Error::input("missing/incorrect tree"))?;
        let (path, behind) = tree.exit(exit)?;
        let stated = start.stack - start.posted[0];
        if behind != Decimal::new(stated.into()) {
            return Err(Error::input(format!(
                "the players have {behind} behind there, and the lines are for {stated}"
            )));
        }
        tree.listed.graft(&path, self.lines.at(start)?);
        Ok(())
    }

    fn with_flops(&self) -> Result<SpotConfig> {
        let tree = self.preflop.as_ref().ok_or_else(|| Error::input("missing/incorrect tree"))?;
        if self.subset.is_empty() {
            return Err(Error::input("the subset has no flops; add them with `add_to_subset`"));
        }
        let config = SpotConfig { flops: Some(Flops::Subset(self.subset.clone())), ..tree.config.clone() };
        with_lines(config, Street::Preflop, &tree.listed)
    }

    fn set_icm_point(&mut self, seat: usize, stack: u32, value: f64) -> Result<()> {
        if self.icm_points[seat].len() == MOST_POINTS {
            return Err(Error::limit(format!("a player has at most {MOST_POINTS} points")));
        }
        self.icm_points[seat].insert(stack, value);
        Ok(())
    }

    /// A payoff is the change in utility from a player's stack at the root.
    fn utility(&self, stacks: &[&str]) -> Result<Payout> {
        let [oop, ip] = stacks else { return Err(incorrect("write `set_icm OOP_STACK IP_STACK`")) };
        let stacks = [amount(oop)?, amount(ip)?].map(f64::from);
        if !self.has_icm_points() {
            return Err(Error::input("ICM points not defined."));
        }
        let by_chips_won = |seat: usize| {
            self.icm_points[seat]
                .iter()
                .map(|(&stack, &value)| [f64::from(stack) - stacks[seat], value])
                .collect()
        };
        let mut utility = Utility::new([0, 1].map(by_chips_won));
        for seat in 0..2 {
            let at_the_root = utility.of(seat, 0.0);
            utility.curves[seat].iter_mut().for_each(|[_, value]| *value -= at_the_root);
        }
        Ok(Payout::Utility(utility))
    }
}

impl PreflopTree {
    /// Finds a node at which the flop comes. Returns the moves that lead there, and what each player has left.
    fn exit(&self, name: &str) -> Result<(Vec<Move>, Decimal)> {
        let no_such_node = || Error::input("incorrect path");
        let line: Line = name.parse().map_err(|_| no_such_node())?;
        let stakes = self.start.stakes();
        let mut path = Vec::new();
        let mut next = Next::Decision(self.start.state());
        for &step in line.steps() {
            let Next::Decision(state) = next else { return Err(no_such_node()) };
            let moves = self.listed.moves(&state, &path, &passive);
            let actions = moves.iter().map(|&played| stakes.action(&state, played)).collect();
            let choice = Choice { stakes: &stakes, state: &state, actions, line: &line };
            let played = moves[choice.find(step).map_err(|_| no_such_node())?];
            path.push(played);
            next = stakes.play(&state, played);
        }
        let Next::Deal(flop) = next else { return Err(Error::input("incorrect node")) };
        Ok((path, stakes.all_in(&flop)))
    }
}

fn with_lines(mut config: SpotConfig, first: Street, listed: &Listed) -> Result<SpotConfig> {
    config.check_amounts()?;
    fit(&config, first, |_, _| BetSizes::default(), &|state, path| listed.moves(state, path, &passive))?
        .apply_to(&mut config);
    Ok(config)
}

/// The arguments of the commands that have any.
fn usage(command: &str) -> Option<&'static str> {
    Some(match command {
        "set_range" => "PLAYER WEIGHTS",
        "set_pot" => "OOP IP DEAD",
        "set_eff_stack" => "CHIPS",
        "set_isomorphism" => "0|1 0|1",
        "add_line" | "remove_line" | "force_line" | "add_preflop_line" | "remove_preflop_line" => "CHIPS...",
        "add_to_subset" => "WEIGHT FLOP",
        "add_schematic_tree" => "NODE",
        "set_icm_point" => "PLAYER STACK VALUE",
        _ => return None,
    })
}

fn incorrect(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("incorrect or missing argument: {cause}"))
}

fn seat(word: &str) -> Result<usize> {
    ["OOP", "IP"]
        .iter()
        .position(|name| name.eq_ignore_ascii_case(word))
        .ok_or_else(|| Error::input("incorrect player"))
}

fn number(word: &str) -> Result<f64> {
    word.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| incorrect(format!("{} is no number", quote(word))))
}

/// PioSOLVER cuts a fraction off.
fn amount(word: &str) -> Result<u32> {
    match number(word)? {
        chips if (0.0..=MOST_CHIPS).contains(&chips) => Ok(chips as u32),
        _ => Err(incorrect(format!("chips are from 0 to {MOST_CHIPS}, not {}", quote(word)))),
    }
}

fn amounts(words: &[&str]) -> Result<Vec<u32>> {
    words.iter().map(|word| amount(word)).collect()
}

/// The weights are `f32`, so `0.100000001` stands for 0.1.
fn range(words: &[&str]) -> Result<Range> {
    let weight = |word: &&str| number(&(number(word)? as f32).to_string());
    Range::from_weights(&words.iter().map(weight).collect::<Result<Vec<_>>>()?).map_err(incorrect)
}

fn rake(arguments: &[&str]) -> Result<Payout> {
    let [rate, cap] = arguments else { return Err(incorrect("write `set_rake FRACTION CAP`")) };
    let rake = Rake::new(number(rate)?, Some(number(cap)?));
    Ok(Payout::Chips { rake: (rake.rate != 0.0).then_some(rake) })
}
