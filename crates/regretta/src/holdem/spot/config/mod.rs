//! A spot as plain data. `docs/spots.md` lists the keys of its file.
//!
//! TOML `text`, or any `other` serde source, gives a tree of values. The `lenient` deserializer fills the structs of
//! `read` and `streets` from it, and they make a config that remembers the `place` of each key. `check` refuses a
//! config that is no spot, wherever it came from, and `write` turns one back into TOML. The files of other solvers are
//! `foreign`.

mod boards;
mod check;
mod deals;
pub(crate) mod foreign;
mod leaks;
mod lenient;
mod other;
mod place;
mod read;
mod streets;
mod text;
mod tournament;
mod utility;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use self::check::live_ranges;
pub(super) use self::leaks::leak_table;
use self::place::{Origin, Written};
pub(super) use self::place::{Part, Place, Warning};
use super::locking::KeptTables;
use super::state::Stakes;
use crate::holdem::decimal::Decimal;
use crate::holdem::leak::Leak;
use crate::holdem::pricing::Pricing;
use crate::holdem::{Card, Combo, Flops, Line, Payout, Range, ShowdownPayoffs, Size, Step, Street};

const PLAYERS: [&str; 2] = ["oop", "ip"];
const DEFAULT_CHIP: f64 = 0.01;

/// All that defines a [`Spot`](crate::holdem::Spot), as plain data. Only [`build`](Self::build) checks that it is one.
///
/// It serializes as, and deserializes from, the keys of a spot file. Errors about a config that was read name the
/// line of its file; those about any other name the key.
///
/// ```
/// use regretta::Limits;
/// use regretta::holdem::{Action, BetSizes, Card, Seat, Size, SpotConfig, Street};
///
/// let mut sizes = BetSizes::default();
/// sizes.bet = vec![Size::PerCent(50.0), Size::AllIn];
/// let mut seats = [Seat::new(300.0, "AA,33".parse()?), Seat::new(800.0, "QQ".parse()?)];
/// for seat in &mut seats {
///     seat.sizes.insert(Street::River, sizes.clone());
/// }
/// let config = SpotConfig::new(Card::parse_board("Ks 9d 7h 4c 2s")?, 100.0, seats);
///
/// let spot = config.build(&Limits::default())?;
/// assert_eq!(spot.root_actions(), [Action::Check, Action::Bet(50.0), Action::AllIn(300.0)]);
/// assert_eq!(SpotConfig::from_toml(&config.to_toml())?, spot.config());
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SpotConfig {
    /// Three to five different cards. It is empty in a spot that starts before the flop, and may be in a file for a report.
    pub board: Vec<Card>,
    /// The pot at the root. Before the flop it is the dead money, without the posts.
    pub pot: f64,
    /// Makes the spot a subgame, whose root is the node after this line. The board, the pot and the stacks are those
    /// before it, and values count from there. The ranges are those after it, and edits and locks start there too.
    pub after: Line,
    /// The unit to which bets round.
    pub chip: f64,
    /// OOP's seat and IP's.
    pub seats: [Seat; 2],
    /// The ranges with which up to four other players have folded. It takes a board.
    pub folded: Vec<Range>,
    /// The flops of a spot that starts before the flop and has bets after it.
    pub flops: Option<Flops>,
    /// What the players play for.
    pub payout: Payout,
    /// Single lines to add to the betting or to remove from it. Their order does not matter.
    pub edits: Vec<Edit>,
    /// Fixed strategies. Where two hold for one hand, the later counts.
    pub locks: Vec<LockSpec>,
    /// Actions that a player never takes, and incentives, as for [`Spot::with_leaks`](crate::holdem::Spot::with_leaks). Their
    /// lines start at the board, and so before [`after`](Self::after).
    pub leaks: Vec<Leak>,
    /// Whether boards that differ only by suits which both ranges treat alike are solved once.
    pub isomorphism: bool,
    /// Whether a leak may fit no decision, as when one config serves for many streets and stacks.
    pub(crate) allows_idle_leaks: bool,
    /// The strategies that its spot had taken from a solution.
    pub(super) tables: Option<KeptTables>,
    origin: Written<Arc<Origin>>,
}

/// One player of a [`SpotConfig`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Seat {
    /// The chips behind at the root, or before posting. Betting goes by the smaller stack.
    pub stack: f64,
    /// The blind that the player posts. It must be 0 if the spot has a board.
    pub posted: f64,
    /// The player's hands. Those that the board blocks are dropped when the spot is built.
    pub range: Range,
    /// Each street that is still to be played needs its entry. The default is one that is checked through.
    pub sizes: BTreeMap<Street, BetSizes>,
}

/// What one player may bet on one street.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BetSizes {
    /// Whether the player who is first before the flop may call, if there is a raise to make instead.
    pub limp: bool,
    /// The sizes when no bet is pending. Before the flop a post is the first bet, so there are none.
    pub bet: Vec<Size>,
    /// The sizes when facing a bet.
    pub raise: Vec<Size>,
    /// Replaces `raise` from the second raise of the street on.
    pub reraise: Option<Vec<Size>>,
    /// Replaces `bet` after OOP has ended the street before by calling. IP cannot have it.
    pub donk: Option<Vec<Size>>,
    /// The player does not raise once the street has had this many raises.
    pub max_raises: Option<u32>,
    /// An all-in of at most this many per cent of the pot joins the sizes, if there are any.
    pub add_allin: Option<f64>,
    /// A size becomes an all-in if the player has then put in at least this many per cent of the smaller stack.
    pub force_allin: Option<f64>,
}

/// A line without its cards, such as `check, bet 40%`, whose last action is added to the tree or removed from it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Edit {
    /// Whether the action is added, and not removed.
    pub adds: bool,
    /// The actions from the root on.
    pub line: Line,
    place: Written<Option<Place>>,
}

/// A strategy to which some hands are held at one decision.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LockSpec {
    /// The line to the decision. It may have [`Step::AnyCard`].
    pub line: Line,
    /// The hands that are locked. `None` is all.
    pub hands: Option<Vec<Combo>>,
    /// Actions and their probabilities, which add up to 1. Those that are left out are never taken.
    pub frequencies: Vec<(Step, f64)>,
    place: Written<Option<Place>>,
}

impl Default for BetSizes {
    fn default() -> Self {
        Self {
            limp: true,
            bet: Vec::new(),
            raise: Vec::new(),
            reraise: None,
            donk: None,
            max_raises: None,
            add_allin: None,
            force_allin: None,
        }
    }
}

impl SpotConfig {
    /// A config for chips with no rake, a chip of 0.01, and no edits or locks.
    pub fn new(board: Vec<Card>, pot: f64, seats: [Seat; 2]) -> Self {
        Self {
            board,
            pot,
            after: Line::default(),
            chip: DEFAULT_CHIP,
            seats,
            folded: Vec::new(),
            flops: None,
            payout: Payout::default(),
            edits: Vec::new(),
            locks: Vec::new(),
            leaks: Vec::new(),
            allows_idle_leaks: false,
            tables: None,
            isomorphism: true,
            origin: Written::default(),
        }
    }

    /// The smaller stack, by which the betting goes.
    pub fn effective_stack(&self) -> f64 {
        self.seats[0].stack.min(self.seats[1].stack)
    }

    /// What OOP and IP get if the hand ends when they have put in these amounts since the root.
    pub fn payoffs(&self, committed: [f64; 2]) -> [ShowdownPayoffs; 2] {
        self.pricing().payoffs(Decimal::new(committed[0].min(committed[1])), true)
    }

    /// Whether it starts before the flop: it has no board, and has posts or sizes for that street.
    pub fn starts_preflop(&self) -> bool {
        let is_for_preflop = |seat: &Seat| seat.posted != 0.0 || seat.sizes.contains_key(&Street::Preflop);
        self.board.is_empty() && self.seats.iter().any(is_for_preflop)
    }

    pub(super) fn posts(&self) -> [Decimal; 2] {
        self.seats.each_ref().map(|seat| Decimal::new(seat.posted))
    }

    fn pricing(&self) -> Pricing {
        Pricing::new(
            &self.payout,
            Decimal::new(self.pot),
            self.seats.each_ref().map(|seat| Decimal::new(seat.stack)),
        )
    }

    pub(super) fn ranges(&self) -> [&Range; 2] {
        self.seats.each_ref().map(|seat| &seat.range)
    }

    pub(super) fn set_ranges(&mut self, ranges: [&Range; 2]) {
        for (seat, range) in self.seats.iter_mut().zip(ranges) {
            seat.range.clone_from(range);
        }
    }

    pub(super) fn stakes(&self) -> Stakes {
        let stack = Decimal::new(self.effective_stack());
        let threshold = |seat: &Seat, street| {
            Some(Decimal::new(seat.sizes.get(&street)?.force_allin?).per_cent_of(stack))
        };
        Stakes {
            pot: Decimal::new(self.pot),
            stack,
            chip: Decimal::new(self.chip),
            larger_post: self.posts()[0].max(self.posts()[1]),
            pricing: self.pricing().into(),
            force_allin: Street::ALL.map(|street| self.seats.each_ref().map(|seat| threshold(seat, street))),
        }
    }

    /// What a built spot keeps: no file, and no locks, which it holds in its own form.
    pub(super) fn kept(&self) -> Self {
        let edits = self.edits.iter().map(|edit| Edit::new(edit.adds, edit.line.clone())).collect();
        Self {
            after: self.after.clone(),
            chip: self.chip,
            folded: self.folded.clone(),
            flops: self.flops.clone(),
            payout: self.payout.clone(),
            edits,
            leaks: self.leaks.clone(),
            allows_idle_leaks: self.allows_idle_leaks,
            isomorphism: self.isomorphism,
            ..Self::new(self.board.clone(), self.pot, self.seats.clone())
        }
    }
}

impl Seat {
    /// A seat with no post, and no sizes for any street yet.
    pub fn new(stack: f64, range: Range) -> Self {
        Self { stack, posted: 0.0, range, sizes: BTreeMap::new() }
    }
}

impl Edit {
    /// Adds the last action of the line, which must be a legal bet or raise.
    pub fn add(line: Line) -> Self {
        Self::new(true, line)
    }

    /// Removes the last action of the line.
    pub fn remove(line: Line) -> Self {
        Self::new(false, line)
    }

    fn new(adds: bool, line: Line) -> Self {
        Self { adds, line, place: Written::default() }
    }
}

impl LockSpec {
    /// Locks some hands, or all, at the decision after `line`.
    pub fn new(line: Line, hands: Option<Vec<Combo>>, frequencies: Vec<(Step, f64)>) -> Self {
        Self { line, hands, frequencies, place: Written::default() }
    }
}
