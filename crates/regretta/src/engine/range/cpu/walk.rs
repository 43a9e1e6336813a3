//! The walk through a board's hands in order of strength, compiled to tables so that it has no branch to mispredict.
//!
//! The walk keeps running sums of the opponent's reach: the total, and one for each card. A hand of the hero's needs the
//! total less the sums of its own two cards at three times: before its class of strength, after it, and at the end. So the
//! walk leaves each sum that some hand needs in a *column* of its own, and the hero's hands look theirs up afterwards.
//!
//! Say the opponent has `7c6c` and the stronger `7c7d`, and the hero's `Ac7d` lies between them. Column 0 is zero, and
//! columns 1 and 2 hold the opponent's reach:
//!
//! ```text
//! step 7c6c      7c: 0 -> 3    6c: 0 -> 4    total -> 5
//! step 7c7d      7c: 3 -> 3    7d: 0 -> 6    total -> 7      Ac7d needs column 5, but nobody needs the old 3
//! look-up Ac7d   weaker: 5 - 0 - 0    not stronger: the same    all: 7 - 0 - 6
//! ```
//!
//! A hand's *place* in a row is that [on the parent board](Hand::above).

use super::tile::MOST_LANES;
use crate::aligned::CACHE_LINE;
use crate::plan::range::{Board, CARDS, Hand};

/// A column is a tile with a lane for each probe. This is its offset in [units](Column::UNIT).
#[derive(Clone, Copy)]
pub(super) struct Column(u16);

impl Column {
    /// The most bytes by which an x86 address can scale an index.
    const UNIT: usize = 8;
    /// It is never written.
    const ZERO: Self = Self(0);
    /// The opponent's reach starts in this column, and the running sums follow it.
    pub(super) const FIRST_REACH: usize = 1;

    fn new(index: usize) -> Self {
        Self(u16::try_from(index * (CACHE_LINE / Self::UNIT)).expect("a player has at most 1,326 hands"))
    }

    fn of_reach(hand: &Hand) -> Self {
        Self::new(Self::FIRST_REACH + usize::from(hand.above))
    }

    #[inline(always)]
    pub(super) fn byte_offset(self) -> usize {
        usize::from(self.0) * Self::UNIT
    }
}

/// Adds one of the opponent's hands to the running sums.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub reach: Column,
    /// Where the sums of its cards are so far.
    pub from: [Column; 2],
    /// Where they go.
    pub to: [Column; 2],
    /// Where the total goes.
    pub total: Column,
}

/// The sums that leave the opponent's reach without the hands that share a card with one hand.
#[derive(Clone, Copy)]
pub(super) struct Compatible {
    pub total: Column,
    pub cards: [Column; 2],
}

/// Where one of the hero's hands finds its sums.
#[derive(Clone, Copy)]
pub(super) struct LookUp {
    pub weaker: Compatible,
    pub not_stronger: Compatible,
    /// The sums of its cards at the end, which go with [`Walk::total`].
    pub cards: [Column; 2],
    /// The reach of the opponent's hand with the same two cards, which both of their sums have.
    pub twin: Column,
}

/// The tables of one board and hero. The unchecked look-ups rely on every column being under [`Self::columns`].
#[derive(Default)]
pub(super) struct Walk {
    steps: Vec<Step>,
    look_ups: Vec<LookUp>,
    columns: usize,
}

impl Walk {
    /// A row of each player's has so many `places`, which fill whole tiles. Those without a hand look up zeros.
    pub(super) fn new(board: &Board, hero: usize, places: [usize; 2]) -> Self {
        let own = &board.hands[hero];
        let other = &board.hands[1 - hero];
        assert!(other.iter().all(|hand| usize::from(hand.above) < places[1 - hero]));
        let mut sums = RunningSums::new(Column::FIRST_REACH + places[1 - hero]);
        let mut steps = Vec::with_capacity(other.len());
        let nothing = Compatible { total: Column::ZERO, cards: [Column::ZERO; 2] };
        let absent =
            LookUp { weaker: nothing, not_stronger: nothing, cards: nothing.cards, twin: Column::ZERO };
        let mut look_ups = vec![absent; places[hero]];
        // Hands that suits make alike must round alike.
        let representative = |hand: &Hand| &own[usize::from(hand.like)];

        let mut starts = [0; 2];
        for ends in &board.classes {
            let ends = ends.map(usize::from);
            let class = &own[starts[hero]..ends[hero]];
            for hand in class {
                look_ups[usize::from(hand.above)].weaker = sums.keep(representative(hand));
            }
            steps.extend(other[starts[1 - hero]..ends[1 - hero]].iter().map(|hand| sums.add(hand)));
            for hand in class {
                look_ups[usize::from(hand.above)].not_stronger = sums.keep(representative(hand));
            }
            starts = ends;
        }

        // A place without a hand takes the whole total away.
        look_ups.iter_mut().for_each(|look_up| look_up.cards[0] = sums.total.column);
        for hand in own {
            let look_up = &mut look_ups[usize::from(hand.above)];
            let hand = representative(hand);
            look_up.cards = sums.keep(hand).cards;
            look_up.twin = other.get(usize::from(hand.twin)).map_or(Column::ZERO, Column::of_reach);
        }
        Self { steps, look_ups, columns: sums.columns }
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Returns one for each place in a row of the hero's.
    pub(super) fn look_ups(&self) -> &[LookUp] {
        &self.look_ups
    }

    /// Returns the column with all of the opponent's reach.
    pub(super) fn total(&self) -> Column {
        self.steps.last().map_or(Column::ZERO, |step| step.total)
    }

    /// Returns how many columns it uses.
    pub(super) fn columns(&self) -> usize {
        self.columns
    }

    /// Returns the most columns that a walk uses if the opponent has so many hands.
    pub(super) fn most_columns(hands: usize) -> usize {
        Column::FIRST_REACH + hands.next_multiple_of(MOST_LANES) + 3 * hands
    }
}

/// Where the running sums are while a walk is compiled.
struct RunningSums {
    total: Sum,
    by_card: [Sum; CARDS],
    /// How many columns are taken.
    columns: usize,
}

#[derive(Clone, Copy)]
struct Sum {
    column: Column,
    /// Whether its present value will be looked up, so that the next needs a new column.
    is_kept: bool,
}

impl Sum {
    fn keep(&mut self) -> Column {
        self.is_kept = true;
        self.column
    }

    /// Returns the column for its next value.
    fn advance(&mut self, columns: &mut usize) -> Column {
        self.column = std::hint::select_unpredictable(self.is_kept, Column::new(*columns), self.column);
        *columns += usize::from(std::mem::take(&mut self.is_kept));
        self.column
    }
}

impl RunningSums {
    fn new(columns: usize) -> Self {
        let zero = Sum { column: Column::ZERO, is_kept: true };
        Self { total: zero, by_card: [zero; CARDS], columns }
    }

    fn add(&mut self, hand: &Hand) -> Step {
        let cards = hand.cards.map(usize::from);
        Step {
            reach: Column::of_reach(hand),
            from: cards.map(|card| self.by_card[card].column),
            to: cards.map(|card| self.by_card[card].advance(&mut self.columns)),
            total: self.total.advance(&mut self.columns),
        }
    }

    /// Keeps the present sums for one of the hero's hands.
    fn keep(&mut self, hand: &Hand) -> Compatible {
        Compatible {
            total: self.total.keep(),
            cards: hand.cards.map(|card| self.by_card[usize::from(card)].keep()),
        }
    }
}
