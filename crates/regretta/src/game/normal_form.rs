//! A game in normal form, from tables of payoffs.

use super::Player;
use super::budget::Budget;
use super::builder::TreeBuilder;
use super::checks::check_payoffs;
use super::estimate::Counts;
use super::tree::{Infoset, Tree};
use crate::{Error, Result};

/// A game in which each player makes one choice, and all at once. Two players with dense payoffs get an engine of their own.
///
/// ```
/// use regretta::{NormalForm, Options, Player, Stop, Target};
///
/// let options = Options::default();
/// let form = NormalForm::new(&[2, 2], &[&[3.0, -1.0, -2.0, 1.0]]).with_actions(Player(0), &["up", "down"]);
/// let solution = regretta::solve(&form.build(&options.limits)?, &options, &Stop::at_target(Target::Absolute(1e-9)))?;
/// assert!((solution.infoset("P1", None)?.frequencies()[0] - 3.0 / 7.0).abs() < 1e-6);
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct NormalForm<'a> {
    shape: Vec<usize>,
    tables: Vec<&'a [f64]>,
    profiles: Option<&'a [u64]>,
    names: Vec<(Player, Vec<String>)>,
}

impl<'a> NormalForm<'a> {
    /// `shape` has each player's number of actions, and `tables` each player's payoff for every profile of actions, with the
    /// last player's action changing fastest. Two players with one table have a zero-sum game.
    pub fn new(shape: &[usize], tables: &[&'a [f64]]) -> Self {
        Self { shape: shape.into(), tables: tables.into(), profiles: None, names: Vec::new() }
    }

    /// Makes the tables sparse: they have the payoffs of only these profiles, by their ascending places in a whole table. All
    /// others pay 0.
    #[must_use]
    pub fn only_at(self, profiles: &'a [u64]) -> Self {
        Self { profiles: Some(profiles), ..self }
    }

    /// Names a player's actions, which are otherwise `0`, `1` and so on.
    #[must_use]
    pub fn with_actions(mut self, player: Player, names: &[impl ToString]) -> Self {
        self.names.push((player, names.iter().map(ToString::to_string).collect()));
        self
    }

    pub(crate) fn tree(&self, budget: Budget) -> Result<Tree> {
        let players = self.shape.len();
        let player_names = (1..=players).map(|number| format!("Player {number}")).collect();
        let mut builder = TreeBuilder::new(String::new(), player_names, budget)?;
        let histories = self.shape.iter().map(|&actions| actions as f64).product();
        builder.check_expected(&Counts { histories, ..Counts::default() })?;
        self.check(histories as u64)?;

        let mut infosets = Vec::new();
        for (player, &count) in self.shape.iter().enumerate() {
            let actions = match self.names.iter().rfind(|(owner, _)| owner.0 == player) {
                Some((_, names)) => builder.actions(names)?,
                None => builder.actions(0..count)?,
            };
            infosets.push(builder.new_infoset(Player(player), &format!("P{}", player + 1), actions)?);
        }
        match self.profiles {
            None => self.add_whole(&mut builder, &infosets)?,
            Some(listed) => self.add_sparse(&mut builder, &infosets, listed, histories as u64)?,
        }
        builder.finish()
    }

    /// Adds the terminals of the last player's actions at once.
    fn add_whole(&self, builder: &mut TreeBuilder, infosets: &[Infoset]) -> Result<()> {
        let (players, width) = (self.shape.len(), self.shape[self.shape.len() - 1]);
        let mut payoffs = vec![0.0; width * players];
        builder.reserve_payoffs(self.tables[0].len() * players)?;
        for first in (0..self.tables[0].len()).step_by(width) {
            infosets[builder.depth()..].iter().try_for_each(|&infoset| builder.decision(infoset))?;
            self.read(first, &mut payoffs);
            builder.terminals(&payoffs).map_err(|error| {
                let faulty = payoffs.chunks(players).position(|own| check_payoffs(own, players).is_err());
                faulty.into_iter().fold(error, |error, action| error.at(self.place((first + action) as u64)))
            })?;
        }
        Ok(())
    }

    fn add_sparse(
        &self,
        builder: &mut TreeBuilder,
        infosets: &[Infoset],
        listed: &[u64],
        all_profiles: u64,
    ) -> Result<()> {
        let mut payoffs = vec![0.0; self.shape.len()];
        let nothing =
            (listed.len() as u64 != all_profiles).then(|| builder.new_outcome(&payoffs)).transpose()?;
        let mut entry = 0;
        for profile in 0..all_profiles {
            infosets[builder.depth()..].iter().try_for_each(|&infoset| builder.decision(infoset))?;
            let outcome = match nothing {
                Some(nothing) if listed.get(entry) != Some(&profile) => nothing,
                _ => {
                    self.read(entry, &mut payoffs);
                    entry += 1;
                    builder.new_outcome(&payoffs).map_err(|error| error.at(self.place(profile)))?
                }
            };
            builder.terminal_with(outcome)?;
        }
        Ok(())
    }

    /// Fills `payoffs` with every player's, entry by entry from the `first`.
    fn read(&self, first: usize, payoffs: &mut [f64]) {
        let players = self.shape.len();
        for player in 0..players {
            let (table, sign) = self.tables.get(player).map_or((self.tables[0], -1.0), |own| (own, 1.0));
            // Adding zero keeps a zero from being negative.
            payoffs
                .chunks_exact_mut(players)
                .zip(&table[first..])
                .for_each(|(own, payoff)| own[player] = sign * payoff + 0.0);
        }
    }

    fn check(&self, all_profiles: u64) -> Result<()> {
        let (players, tables) = (self.shape.len(), self.tables.len());
        let entries = self.profiles.map_or(all_profiles as usize, <[u64]>::len);
        let is_listed_well = |listed: &[u64]| {
            listed.is_sorted_by(|a, b| a < b) && listed.last().is_none_or(|&last| last < all_profiles)
        };
        Err(Error::input(if all_profiles == 0 {
            "every player needs at least one action".into()
        } else if tables != players && (players, tables) != (2, 1) {
            format!("there are {tables} tables of payoffs for {players} players")
        } else if let Some(table) = self.tables.iter().find(|table| table.len() != entries) {
            format!("a table has {} payoffs for {entries} profiles", table.len())
        } else if !self.profiles.is_none_or(is_listed_well) {
            format!("the profiles of sparse tables must ascend, and be under {all_profiles}")
        } else if let Some((player, names)) =
            self.names.iter().find(|(player, names)| self.shape.get(player.0) != Some(&names.len()))
        {
            format!("player {} does not have the {} actions that are named", player.0, names.len())
        } else {
            return Ok(());
        }))
    }

    /// Words a profile for a message.
    fn place(&self, mut profile: u64) -> String {
        let mut actions = Vec::new();
        for &count in self.shape.iter().rev() {
            actions.insert(0, (profile % count as u64).to_string());
            profile /= count as u64;
        }
        format!("after {}", actions.join(", "))
    }
}
