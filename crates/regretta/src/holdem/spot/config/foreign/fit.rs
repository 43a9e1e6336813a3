//! Makes a config's betting that of other rules.

use std::collections::BTreeMap;

use super::Betting;
use crate::holdem::line::MAX_ACTIONS;
use crate::holdem::spot::census::MAX_NODES;
use crate::holdem::spot::config::check::MAX_EDITS;
use crate::holdem::spot::rules::Rules;
use crate::holdem::spot::state::{Move, State};
use crate::holdem::{BetSizes, Edit, Line, SpotConfig, Street};
use crate::{Error, Player, Result};

/// Rules of betting: the moves at a decision, in order, given the moves that lead there.
pub(super) type Moves<'a> = &'a dyn Fn(&State, &[Move]) -> Vec<Move>;

/// Decisions whose moves were changed by hand, by the moves that lead to them. The others have their `usual` ones.
#[derive(Debug, Clone, Default)]
pub(super) struct Listed(BTreeMap<Vec<Move>, Vec<Move>>);

impl Listed {
    pub(super) fn moves(&self, state: &State, path: &[Move], usual: Moves) -> Vec<Move> {
        self.0.get(path).cloned().unwrap_or_else(|| usual(state, path))
    }

    /// Gives a decision these moves, and forgets all that lay under any other.
    pub(super) fn set(&mut self, path: &[Move], moves: Vec<Move>) {
        for &lost in self.0.get(path).cloned().unwrap_or_default().iter().filter(|own| !moves.contains(own)) {
            self.forget(&[path, &[lost]].concat());
        }
        self.0.insert(path.to_vec(), moves);
    }

    pub(super) fn add(&mut self, state: &State, path: &[Move], played: Move, usual: Moves) {
        let mut moves = self.moves(state, path, usual);
        if let Err(place) = moves.binary_search(&played) {
            moves.insert(place, played);
        }
        self.0.insert(path.to_vec(), moves);
    }

    /// Puts another tree in the place of all that lies at and under the end of `path`.
    pub(super) fn graft(&mut self, path: &[Move], tree: &Self) {
        self.forget(path);
        self.0.extend(tree.0.iter().map(|(below, moves)| ([path, below].concat(), moves.clone())));
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    fn forget(&mut self, top: &[Move]) {
        let under =
            self.0.range(top.to_vec()..).map(|(path, _)| path).take_while(|path| path.starts_with(top));
        for path in under.cloned().collect::<Vec<_>>() {
            self.0.remove(&path);
        }
    }
}

/// Returns the betting that has exactly the `wanted` moves from the start of a street on. It takes its `sizes` for each street
/// and player, and makes up for them with lines. The config has the amounts, which must be valid.
pub(super) fn fit(
    config: &SpotConfig,
    first: Street,
    sizes: impl Fn(Street, Player) -> BetSizes,
    wanted: Moves,
) -> Result<Betting> {
    let own = |street: Street, player: usize| {
        let sizes = sizes(street, Player(player));
        (street, BetSizes { donk: sizes.donk.filter(|_| player == 0 && street > first), ..sizes })
    };
    let sizes = [0, 1].map(|player| first.onwards().map(|street| own(street, player)).collect());
    let mut betting = Betting { sizes, edits: Vec::new() };
    let mut config = config.clone();
    betting.apply_to(&mut config);

    let rules = Rules::new(&config, &mut Vec::new())?;
    let mut walk =
        Walk { rules: &rules, wanted, path: Vec::new(), line: Line::default(), edits: Vec::new(), nodes: 0 };
    walk.decision(&if first == Street::Preflop { rules.root.state } else { State::root(first) })?;
    betting.edits = walk.edits;
    betting.edits.sort_by_key(|edit| !edit.adds);
    Ok(betting)
}

struct Walk<'a> {
    rules: &'a Rules<'a>,
    wanted: Moves<'a>,
    /// The way to the present decision, as moves and as actions.
    path: Vec<Move>,
    line: Line,
    edits: Vec<Edit>,
    nodes: u64,
}

impl Walk<'_> {
    fn decision(&mut self, state: &State) -> Result<()> {
        let stakes = &self.rules.stakes;
        let wanted = (self.wanted)(state, &self.path);
        let usual = self.rules.moves(state);
        self.nodes += wanted.len() as u64;
        for &played in usual.iter().filter(|played| !wanted.contains(played)) {
            let mut line = self.line.clone();
            line.push(stakes.action(state, played));
            self.edits.push(Edit::remove(line));
        }
        for played in wanted {
            self.path.push(played);
            self.line.push(stakes.action(state, played));
            if !usual.contains(&played) {
                self.edits.push(Edit::add(self.line.clone()));
            }
            self.check_size()?;
            if let Some(next) = stakes.play(state, played).decision() {
                self.decision(&next)?;
            }
            self.path.pop();
            self.line.pop();
        }
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let excess = if self.path.len() > MAX_ACTIONS {
            format!("a line of more than {MAX_ACTIONS} actions")
        } else if self.nodes > MAX_NODES {
            format!("more than {MAX_NODES} nodes")
        } else if self.edits.len() > MAX_EDITS {
            format!("more than {MAX_EDITS} lines that no list of sizes gives")
        } else {
            return Ok(());
        };
        Err(Error::limit(format!(
            "the betting tree has {excess}; use fewer or larger sizes, or cap the raises"
        )))
    }
}
