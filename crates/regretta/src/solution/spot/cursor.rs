//! Moves through a solved spot. `hands.rs` has what a cursor says of the players' hands.

use std::fmt;
use std::sync::Arc;

use super::Position;
use crate::holdem::{Action, Card, Flop, Line, Step, line};
use crate::{Error, NodeKind, Player, Result};

/// A node of a solved spot, on a board with its real suits. [`Solution::cursor`](crate::Solution::cursor) gives the
/// root.
///
/// A cursor never changes: a step gives a new one, which remembers its parent. It shares the numbers of its solution
/// and keeps them alive, and a clone costs next to nothing. A step works out the players' ranges, and
/// [refines](Self::refined_from) a decision that the solve left badly trained. All else is worked out when it is asked for.
///
/// An array has an entry for each of the 1,326 combos, in the order of [`Combo::all`](crate::holdem::Combo::all).
///
/// ```
/// use regretta::holdem::{Action, Combo, Spot};
/// use regretta::{NodeKind, Options, Player, Stop, Target};
///
/// let options = Options::default();
/// let text = "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'AA, 33', ip = 'QQ' }\nriver.oop.bet = 'allin'";
/// let spot = Spot::parse(text, &options.limits)?;
/// let solution = regretta::solve(&spot, &options, &Stop::at_target(Target::Percent(0.01)))?;
///
/// let showdown = solution.cursor().follow("allin")?.play(Action::Call)?;
/// assert_eq!((showdown.kind(), showdown.pot()), (NodeKind::Showdown, 300.0));
/// let aces: Combo = "AsAh".parse()?;
/// assert_eq!(showdown.values(Player(0))?[aces.index()].round(), 200.0);
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Clone)]
pub struct Cursor(pub(super) Arc<Position>);

impl Cursor {
    /// What happens here.
    pub fn kind(&self) -> NodeKind {
        self.0.spot().data.kind(self.0.walker.id())
    }

    /// Who acts, if this is a decision.
    pub fn player(&self) -> Option<Player> {
        self.0.actor().map(Player)
    }

    /// The actions and cards that lead here, with each amount in chips.
    pub fn line(&self) -> &Line {
        self.0.walker.line()
    }

    /// The cards so far.
    pub fn board(&self) -> &[Card] {
        self.0.walker.board()
    }

    /// The pot at the root and all that has been put in since, a pending bet included.
    pub fn pot(&self) -> f64 {
        self.0.walker.pot()
    }

    /// What that pot is [worth](crate::holdem::Summary::pot_value), to which a per cent of it refers.
    pub fn pot_value(&self) -> f64 {
        self.0.walker.pot_value()
    }

    /// What each player has put in since the root.
    pub fn committed(&self) -> [f64; 2] {
        self.0.walker.committed()
    }

    /// Whether this river was left out of the file, and has been re-solved just now.
    pub fn is_solved_on_demand(&self) -> bool {
        self.0.origin.is_on_demand
    }

    /// What the acting player would gain by the best action here, in per cent of this node's pot. It is the mean over the
    /// hands by their [`probabilities`](Self::probabilities), in which a locked hand gains nothing.
    ///
    /// It is 0 where there is no choice, and otherwise NaN if play never comes here.
    ///
    /// # Errors
    ///
    /// If the GPU or the file that holds the solution fails.
    pub fn local_loss_pct_pot(&self) -> Result<f64> {
        self.0.local_loss_pct_pot()
    }

    /// The line to the decision whose subgame was solved afresh to give this node, if one was.
    ///
    /// That is done on the way at each decision whose [local loss](Self::local_loss_pct_pot) is over 1%, or to which play
    /// never comes. It is not done at the root, in a solution [as solved](crate::Solution::as_solved), or while the
    /// solve's own exploitability is over 1% of the pot.
    pub fn refined_from(&self) -> Option<&Line> {
        self.0.origin.refined_from.as_ref()
    }

    /// Whether this decision was to be refined and is too large for that, so that its strategy is no advice. Solve its
    /// [`subgame`](crate::Solution::subgame) instead.
    pub fn needs_resolving(&self) -> bool {
        self.0.needs_resolving
    }

    /// What the player may do. Only a decision has actions.
    pub fn actions(&self) -> Vec<Action> {
        self.0.walker.actions().iter().map(|&(action, _)| action).collect()
    }

    /// The cards that can come, which are those that the board and some pair of hands leave. Only chance has any, and not at the flop.
    pub fn cards(&self) -> Vec<Card> {
        if self.0.is_chance() && !self.board().is_empty() {
            Card::all().filter(|&card| self.0.can_deal(&[card])).collect()
        } else {
            Vec::new()
        }
    }

    /// Where the flop comes, one of each class of suits that was solved. Any flop that is like one of them can be played too.
    pub fn flops(&self) -> Vec<Flop> {
        let flops = self.0.store.spot().runouts().flops().filter(|flop| self.0.can_deal(&flop.cards()));
        if self.0.is_chance() && self.board().is_empty() { flops.collect() } else { Vec::new() }
    }

    /// How many of the 22,100 flops each of the [`flops`](Self::flops) stands for.
    pub fn flop_weights(&self) -> Vec<f64> {
        let runouts = self.0.store.spot().runouts();
        let weight = |flop: Flop| runouts.find(&flop.cards()).map_or(0.0, |index| runouts.all[index].weight);
        self.flops().into_iter().map(weight).collect()
    }

    /// The node after each of the [`actions`](Self::actions), [`cards`](Self::cards) or [`flops`](Self::flops). Each is made when the iterator
    /// comes to it, and can fail as [`play`](Self::play) can.
    pub fn children(&self) -> impl Iterator<Item = Result<Self>> + use<> {
        let actions = self.actions().into_iter().map(Step::from);
        let steps = actions
            .chain(self.cards().into_iter().map(Step::from))
            .chain(self.flops().into_iter().map(Step::from));
        let parent = self.clone();
        steps.map(move |step| parent.play(step))
    }

    /// The node one step back. The root has none.
    pub fn parent(&self) -> Option<Self> {
        self.0.parent.clone().map(Self)
    }

    /// Takes an [`Action`], deals a [`Card`] or plays any other [`Step`]. A refinement, and a river that the file left
    /// out, are solved now.
    ///
    /// # Errors
    ///
    /// If the step does not exist here, with a list of what could come; or if the part of the file that is needed is
    /// damaged.
    pub fn play(&self, step: impl Into<Step>) -> Result<Self> {
        self.0.play(step.into())?.refined().map(Self)
    }

    /// Plays every step of a line from here on.
    ///
    /// # Errors
    ///
    /// As for [`play`](Self::play).
    pub fn play_line(&self, line: &Line) -> Result<Self> {
        line.steps().iter().try_fold(self.clone(), |cursor, &step| cursor.play(step))
    }

    /// Plays a line that is given as text, such as `check, bet 33%, call, Qh`, from here on.
    ///
    /// # Errors
    ///
    /// As for [`play`](Self::play), also for a word that is no step.
    pub fn follow(&self, line: &str) -> Result<Self> {
        line::steps(line).iter().try_fold(self.clone(), |cursor, text| cursor.play(cursor.read(text)?))
    }

    /// Parses the text of the next step.
    pub(super) fn read(&self, text: &str) -> Result<Step> {
        match self.player() {
            Some(_) => self.0.walker.read(text),
            None => text.parse().map_err(|_| self.nobody_acts()),
        }
    }

    /// The probability that play comes here, the chances of the line's cards included.
    /// Below a refinement it goes by the refined strategies, and in a subgame it counts from that root.
    /// [`reach_in_words`](crate::holdem::reach_in_words) puts it as a player would.
    pub fn reach(&self) -> f64 {
        let mut root = &self.0;
        while let Some(parent) = &root.parent {
            root = parent;
        }
        let boards = [0, 3, 4]
            .into_iter()
            .filter(|cards| (root.walker.board().len()..self.board().len()).contains(cards));
        let runouts: f64 = boards.map(|cards| self.0.spot().data.deals_after(cards)).product();
        self.0.origin.reach_factor * self.matchups() / Self(root.clone()).matchups() / runouts
    }

    /// The pairs of hands that can be dealt on this board, each counted by the product of its weights here.
    pub fn matchups(&self) -> f64 {
        self.0.matchups(0).iter().sum()
    }

    /// Whether a step deals cards here, and every deal has one of them in a hand or on the board.
    pub(crate) fn rules_out(&self, step: Step) -> bool {
        match step {
            Step::Card(card) => self.0.is_chance() && !self.0.can_deal(&[card]),
            Step::Flop(flop) => self.0.is_chance() && !self.0.can_deal(&flop.cards()),
            _ => false,
        }
    }

    /// Says what comes here in the place of a decision.
    pub(crate) fn nobody_acts(&self) -> Error {
        self.0.nobody_acts()
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor").field("line", &self.line().to_string()).field("kind", &self.kind()).finish()
    }
}
