//! Two solutions of one hold'em situation, whose sizes, locks and leaks may differ.
//!
//! Two strategies can meet if neither takes an action that the other's tree lacks. Play then keeps to the lines that
//! both trees have, so the smaller tree can host the match.

use super::common::{Branch, CommonTree};
use super::matches::{Rivals, Side};
use super::transfer::{is_ever_taken, transfer};
use super::{after_iterations, not_comparable};
use crate::holdem::cards::bits;
use crate::holdem::leak::Change;
use crate::holdem::{Combo, Payout, Scope, Spot};
use crate::{Limits, Options, Player, Result, Solution};

pub(super) const PLAYERS: [&str; 2] = ["OOP", "IP"];

pub(super) struct Spots<'a> {
    solutions: [&'a Solution<Spot>; 2],
    plain_spots: [Spot; 2],
    common: CommonTree,
}

impl<'a> Spots<'a> {
    /// Refuses solutions of different situations.
    pub(super) fn new(solutions: [&'a Solution<Spot>; 2], limits: &Limits) -> Result<Self> {
        let spots = solutions.map(Solution::game);
        if let Some(difference) = difference(spots) {
            return Err(not_comparable(&difference));
        }
        let plain_spots = [plain(spots[0], limits)?, plain(spots[1], limits)?];
        let common = CommonTree::new(plain_spots.each_ref())?;
        Ok(Self { solutions, plain_spots, common })
    }

    fn is_taken(&self, branch: &Branch) -> Result<bool> {
        let deals = branch.line.steps().iter().filter(|step| step.is_deal()).count();
        is_ever_taken(self.solution(branch.side), branch.player, branch.decision, branch.action, deals)
    }
}

/// Returns a spot with the same nodes, and without locks and incentives.
fn plain(spot: &Spot, limits: &Limits) -> Result<Spot> {
    let mut plain = spot.clone();
    plain.unlock();
    if spot.has_incentives() {
        let mut config = plain.config();
        config.leaks.retain(|leak| !matches!(leak.change, Change::Incentive(_)));
        plain = config.build(limits)?;
        if !plain.data.tree.has_the_shape_of(&spot.data.tree) {
            return Err(not_comparable("one has incentives, and its sizes do not give the tree of its file"));
        }
    }
    Ok(plain)
}

/// Names the first thing in which two situations differ.
pub(crate) fn difference(spots: [&Spot; 2]) -> Option<String> {
    let contrast = |what: &str, [a, b]: [String; 2]| format!("{what} is {a} in A, and {b} in B");
    let [a, b] = spots;
    if bits(a.board()) != bits(b.board()) {
        let board = |spot: &Spot| match spot.board() {
            [] => "yet to come".into(),
            cards => cards.iter().map(ToString::to_string).collect(),
        };
        return Some(contrast("the board", spots.map(board)));
    }
    let facts = [
        ("the pot", spots.map(|spot| spot.pot().to_string())),
        ("what is posted", spots.map(posts)),
        ("the effective stack", spots.map(|spot| spot.summary().stack.to_string())),
        ("the rake", spots.map(rake)),
        ("what is played for", spots.map(stakes)),
    ];
    if let Some((what, texts)) = facts.into_iter().find(|(_, [a, b])| a != b) {
        return Some(contrast(what, texts));
    }
    if let Some(what) = difference_in_payouts(spots) {
        return Some(format!("{what} differ"));
    }
    if let Some(difference) = a.data.difference_in_deals(&b.data) {
        return Some(difference.into());
    }
    PLAYERS.into_iter().enumerate().find_map(|(player, name)| {
        let weights = |combo| spots.map(|spot| spot.range(Player(player)).weight(combo));
        let combo = Combo::all().find(|&combo| weights(combo)[0] != weights(combo)[1])?;
        Some(contrast(
            &format!("the weight of {combo} in {name}'s range"),
            weights(combo).map(|weight| weight.to_string()),
        ))
    })
}

fn posts(spot: &Spot) -> String {
    let [oop, ip] = if spot.board().is_empty() { spot.summary().committed } else { [0.0; 2] };
    format!("{oop} by OOP and {ip} by IP")
}

fn stakes(spot: &Spot) -> String {
    match spot.payout() {
        Payout::Chips { .. } => "chips".into(),
        Payout::Utility(_) => "a utility".into(),
        Payout::Tournament(_) => "prize money".into(),
    }
}

/// Names what differs between two payouts of one kind, other than the rake. The lists may be too long to quote.
fn difference_in_payouts(spots: [&Spot; 2]) -> Option<&'static str> {
    let [stacks_in_a, stacks_in_b] = spots.map(|spot| spot.config().seats.map(|seat| seat.stack));
    match spots.map(Spot::payout) {
        [Payout::Utility(a), Payout::Utility(b)] if a != b => Some("the curves of the utility"),
        [Payout::Tournament(a), Payout::Tournament(b)] => {
            let parts = [
                ("the prizes", a.payouts != b.payouts),
                ("the stacks of OOP and IP", stacks_in_a != stacks_in_b),
                ("the stacks of the other players", a.others != b.others),
                ("the bounties", a.bounty != b.bounty),
            ];
            parts.into_iter().find(|&(_, differs)| differs).map(|(what, _)| what)
        }
        _ => None,
    }
}

fn rake(spot: &Spot) -> String {
    let rake = spot.payout().rake();
    match rake.filter(|rake| rake.rate > 0.0) {
        None => "none".into(),
        Some(rake) => rake.rate.to_string() + &rake.cap.map_or(String::new(), |cap| format!(" up to {cap}")),
    }
}

impl Rivals for Spots<'_> {
    type Game = Spot;

    fn solution(&self, side: Side) -> &Solution<Spot> {
        self.solutions[side.index()]
    }

    fn plain_game(&self, side: Side) -> &Spot {
        &self.plain_spots[side.index()]
    }

    fn has_incentives(&self, side: Side) -> bool {
        self.solution(side).game().has_incentives()
    }

    fn has_locks(&self, side: Side) -> bool {
        self.solution(side).game().locks() > 0
    }

    fn obstacle(&self, lineup: &[Side]) -> Result<Option<String>> {
        if let Some(side) = lineup.iter().find(|&&side| !self.solution(side).has_rivers()) {
            return Ok(Some(format!(
                "{side} was saved without its rivers, so it can play no match. Its other figures are those of its solve."
            )));
        }
        for branch in &self.common.branches {
            let Branch { side, player, line, .. } = branch;
            let opponent = lineup[1 - player];
            if lineup[*player] == *side && opponent != *side && self.is_taken(branch)? {
                return Ok(Some(format!(
                    "{opponent}'s {} has no answer to `{line}`, which {side}'s {} plays, so these two cannot meet.",
                    PLAYERS[1 - player],
                    PLAYERS[*player],
                )));
            }
        }
        Ok(None)
    }

    fn play(&self, lineup: &[Side], options: &Options) -> Result<Solution<Spot>> {
        let [oop, ip] = [0, 1].map(|player| self.solution(lineup[player]).game());
        let host = lineup[usize::from(ip.entries() < oop.entries())];
        let plain = self.plain_game(host);
        let symmetry = oop.data.scope.symmetry.common(&ip.data.scope.symmetry);
        let spot = plain.within(&Scope { symmetry, ..Scope::of(plain) });
        spot.assemble(options, after_iterations(0), |rows| {
            let side = lineup[rows.player];
            let counterparts = &self.common.counterparts[host.index()];
            transfer(self.solution(side), &spot, rows, |node| {
                if side == host { Some(node) } else { counterparts[node.0 as usize] }
            })
        })
    }

    fn notes(&self) -> Vec<String> {
        let note = |side: Side, player: usize| {
            let mut branches = self.common.branches.iter();
            let line = &branches.find(|branch| branch.side != side && branch.player == player)?.line;
            Some(format!(
                "{side}'s {} lacks `{line}`, so the best response to {side}'s {} does too.",
                PLAYERS[player],
                PLAYERS[1 - player],
            ))
        };
        let incentives = |side| {
            self.has_incentives(side).then(|| format!("{side}'s EVs are in chips, without its incentives."))
        };
        let notes = |side| [note(side, 0), note(side, 1), incentives(side)];
        Side::BOTH.into_iter().flat_map(notes).flatten().collect()
    }
}
