//! Makes the subgame at a node of a solution, to be solved afresh or safely.

use std::sync::Arc;

use super::Position;
use crate::holdem::spot::Walker;
use crate::holdem::{Changes, Combo, Flop, Range, Scope, Spot, line};
use crate::plan::range::Weights;
use crate::{Error, Limits, Player, Result, Solution};

/// Under this, as [`Weights::mass`], two ranges as good as never meet.
const LEAST_MASS: f64 = 1e-9;

/// A subgame with the values that the players had there, from [`Solution::safe_subgame`].
///
/// Its [solve](Self::solve) gives each player a strategy that holds the opponent's hands to those values, as
/// far as any can. That strategy can replace the parent's there, and the whole stays about as hard to exploit.
#[derive(Debug, Clone)]
pub struct SafeSubgame {
    spot: Spot,
    /// The only player whose strategy is to be safe, if not both are.
    pub(crate) only: Option<Player>,
    /// The player whose whole range is made to take one action, which no strategy makes safe.
    forced: Option<Player>,
    /// What each player really brings there.
    reach: [Range; 2],
    /// Each player's hands, weighed by what it costs the other to leave them too much.
    threats: [Range; 2],
    /// By player and combo.
    values: [Vec<f64>; 2],
}

impl SafeSubgame {
    /// The subgame as an ordinary spot, in which the result is evaluated.
    pub fn spot(&self) -> &Spot {
        &self.spot
    }

    /// Makes only this player's strategy safe, in half the time. The other's is then no advice.
    ///
    /// # Errors
    ///
    /// If the spot has no such player, or that player's action is forced.
    pub fn only_for(self, player: Player) -> Result<Self> {
        crate::holdem::seat(player)?;
        if self.forced == Some(player) {
            return Err(Error::input(
                "a forced action cannot be made safe for the player who takes it; name the other player",
            ));
        }
        Ok(Self { only: Some(player), ..self })
    }

    /// Returns the game whose solution is safe for `hero`.
    pub(crate) fn gadget(&self, hero: usize) -> Result<Spot> {
        let opponent = 1 - hero;
        let against_threats = |own: &Range| {
            let mut ranges = [own; 2];
            ranges[opponent] = &self.threats[opponent];
            self.spot.gadget(Player(opponent), ranges, &self.values[opponent])
        };
        // If the hero never comes here, any strategy is safe.
        if_ranges_meet(against_threats(&self.reach[hero]))
            .map_or_else(|| against_threats(self.spot.range(Player(hero))), Ok)
    }
}

impl Solution<Spot> {
    /// The spot that starts after a line, with this one's betting rules, rake and locks, and the ranges that come there.
    /// A player who has left the solve's path on the way gets the hands that lose least by that.
    ///
    /// The line may end within a street, or where a card comes. It may end with any flop, solved or not. The subgame's own lines start there, and its values still
    /// count from this spot's root.
    ///
    /// # Errors
    ///
    /// If a step of the line does not exist, or the betting is over at its end.
    pub fn subgame(&self, line: &str) -> Result<Spot> {
        let steps = line::steps(line);
        let Some((Ok(flop), before)) =
            steps.split_last().map(|(last, before)| (last.parse::<Flop>(), before))
        else {
            return self.start_of_subgame(line)?.subgame();
        };
        // The ranges are known before the flop, so it need not be one that was solved.
        let deal = self.cursor().follow(&before.join(", "))?.0;
        let mut walker = deal.walker.clone();
        walker.play(flop.into())?;
        walker.player()?;
        deal.subgame_at(&walker)
    }

    /// As [`subgame`](Self::subgame), with sizes added or actions forced.
    ///
    /// # Errors
    ///
    /// Also if a change is no legal action, or the tree would be past the `limits`.
    pub fn subgame_with(&self, line: &str, changes: &Changes, limits: &Limits) -> Result<Spot> {
        changed(self.subgame(line)?, changes, limits)
    }

    /// As [`subgame_with`](Self::subgame_with), to be re-solved safely. The ranges and the values are those of the
    /// strategy [as it was solved](Self::as_solved). If an action is forced, only the answer to it is made safe.
    ///
    /// # Errors
    ///
    /// As for that, and if more than one action is forced.
    pub fn safe_subgame(&self, line: &str, changes: &Changes, limits: &Limits) -> Result<SafeSubgame> {
        if changes.force.steps().len() > 1 {
            return Err(Error::input(
                "a safe re-solve forces one action, since only the answer to it can be safe; start where that action \
                 is taken, and re-solve the result for each later one",
            ));
        }
        let start = self.as_solved().start_of_subgame(line)?;
        let mut subgame = start.safe_subgame(changed(start.subgame()?, changes, limits)?)?;
        if !changes.force.is_empty() {
            // After a card OOP is first.
            let Player(forced) = subgame.spot.root_player().unwrap_or(Player(0));
            subgame.forced = Some(Player(forced));
            subgame.only = Some(Player(1 - forced));
        }
        Ok(subgame)
    }

    /// Follows a line, and does not refine its end.
    fn start_of_subgame(&self, line: &str) -> Result<Arc<Position>> {
        let steps = line::steps(line);
        let Some((last, before)) = steps.split_last() else { return Ok(self.cursor().0) };
        let cursor = before.iter().try_fold(self.cursor(), |cursor, text| cursor.play(cursor.read(text)?))?;
        let end = cursor.0.play(cursor.read(last)?)?;
        if end.actor().is_none() && !end.is_chance() {
            return Err(Error::input(format!(
                "no subgame starts {}: the betting is over",
                end.walker.line().place()
            )));
        }
        Ok(end)
    }
}

fn changed(subgame: Spot, changes: &Changes, limits: &Limits) -> Result<Spot> {
    if *changes == Changes::default() {
        return Ok(subgame);
    }
    let changed = subgame.config_with(changes)?.build(limits)?;
    changed.check_has(changes)?;
    Ok(changed.within(&Scope::of(&subgame)))
}

/// Keeps a spot only if its ranges leave a deal, and one that is likely enough to solve for.
fn if_ranges_meet(spot: Result<Spot>) -> Option<Spot> {
    spot.ok().filter(|spot| Weights::new(spot).mass >= LEAST_MASS)
}

impl Position {
    /// The position must be a decision or chance.
    pub(super) fn subgame(self: &Arc<Self>) -> Result<Spot> {
        self.subgame_at(&self.walker)
    }

    /// The `walker` is here, or after the cards that come here.
    fn subgame_at(self: &Arc<Self>, walker: &Walker) -> Result<Spot> {
        let reach = self.sensible_reach()?;
        let ranges = [0, 1].map(|player| self.starting_range(player, &reach[player]));
        let with = |ranges: &[Range; 2]| self.spot().subgame(walker, ranges.each_ref());
        // If the hands that come here block each other, the root's ranges stand in for them.
        if_ranges_meet(with(&ranges)).map_or_else(|| with(&self.spot().data.ranges), Ok)
    }

    /// `spot` is the [subgame](Self::subgame) here, perhaps with other betting.
    pub(super) fn safe_subgame(self: &Arc<Self>, spot: Spot) -> Result<SafeSubgame> {
        let values =
            |player: usize| self.values(player).map(|values| self.board.dense(player, &values, f64::NAN));
        // The opponent could bring any hand of the root's range, and does bring those of the subgame's. Each has half.
        let threats = |player: usize| {
            let ranges = [&self.spot().data.ranges[player], &spot.data.ranges[player]];
            let totals = ranges.map(Range::total_weight);
            Range::from_fn(|combo: Combo| {
                (ranges[0].weight(combo) / totals[0] + ranges[1].weight(combo) / totals[1]) / 2.0
            })
        };
        Ok(SafeSubgame {
            only: None,
            forced: None,
            reach: [0, 1].map(|player| self.starting_range(player, &self.reach[player])),
            threats: [0, 1].map(threats),
            values: [values(0)?, values(1)?],
            spot,
        })
    }
}
