//! Describes how a player of a hold'em spot errs, at many decisions at once, and what can be won from that.
//!
//! A [`Leak`] is one such mistake. [`apply`] makes a spot of a solution, the *baseline*, and some leaks. That spot is solved
//! as any other, and [`gain`] says what its solution wins over the baseline.
//!
//! ```
//! use regretta::holdem::{Action, Spot};
//! use regretta::leaks::{self, Change, Leak, Rest};
//! use regretta::{Options, Player, Stop, Target};
//!
//! let options = Options::default();
//! let stop = Stop::at_target(Target::Percent(0.01));
//! let text = "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'AA,33', ip = 'QQ' }\nriver.oop.bet = 'allin'";
//! let baseline = regretta::solve(&Spot::parse(text, &options.limits)?, &options, &stop)?;
//!
//! // IP folds 65% of the time in place of 50%, so OOP should bluff with every 33.
//! let leak = Leak::new(Player(1), Action::Fold, Change::Times(1.3));
//! let leaky = leaks::apply(&baseline, &[leak], Rest::Frozen, &options.limits)?;
//! let exploit = regretta::solve(&leaky, &options, &stop)?;
//! assert!((leaks::gain(&baseline, &exploit, Player(0), &options)?.chips - 7.5).abs() < 0.1);
//! # Ok::<(), regretta::Error>(())
//! ```

mod gain;
mod shift;
mod survey;

pub use self::gain::{Gain, gain};
use self::survey::Survey;
pub use crate::holdem::leak::{Change, Holding, Leak};
use crate::holdem::{Line, Spot, Street, seat};
use crate::{Error, Limits, Player, Result, Solution};

/// How a player with leaks plays where they do not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rest {
    /// As in the baseline, whatever the opponent does. The player neither dodges the leaks nor adapts to the exploit.
    Frozen,
    /// As well as can be. The player dodges the leaks where that pays, and punishes an exploit that goes too far.
    Free,
}

/// Returns the baseline's spot with the leaks.
///
/// A leak locks its hands at its decisions to what the baseline does, with the leak's change. Where several hold, those that
/// say [`Never`](Change::Never) come first, and each of the others starts from what the one before has left. A hand that has a
/// [lock](Spot::lock) keeps it.
///
/// A player who is [free](Rest::Free) is not locked by the leaks that [`Spot::with_leaks`] takes: they change the tree.
///
/// # Errors
///
/// If a leak is not valid or fits no decision, the baseline lacks the rivers that are needed, or the strategies would be past
/// the memory limit: they take 8 bytes for each board, hand and action. To be frozen, the leaks must be one player's, and
/// none may be an incentive.
pub fn apply(baseline: &Solution<Spot>, leaks: &[Leak], rest: Rest, limits: &Limits) -> Result<Spot> {
    Leak::check_count(leaks.len())?;
    let Some(first) = leaks.first() else {
        return Err(Error::input(
            "there is no leak to apply; `freeze` holds a player to the baseline as it is",
        ));
    };
    let mut survey = Survey::new(baseline, |_, player, _| rest == Rest::Frozen && player == first.player);
    let mut of_the_tree = Vec::new();
    for leak in leaks {
        let is_incentive = matches!(leak.change, Change::Incentive(_));
        if rest == Rest::Frozen && leak.player != first.player {
            return Err(Error::input("with both players frozen nothing is left to solve; leave them free"));
        }
        if rest == Rest::Frozen && is_incentive {
            return Err(Error::input("a frozen player cannot follow an incentive; leave the player free"));
        }
        let removes = rest == Rest::Free && leak.change == Change::Never && leak.is_for_all(0);
        let changes_the_tree = is_incentive || removes;
        if changes_the_tree {
            of_the_tree.push(leak.clone());
        }
        if !is_incentive {
            survey.add(leak, !changes_the_tree).map_err(|error| error.at(leak.title()))?;
        }
    }
    survey.spot(limits)?.with_leaks(&of_the_tree)
}

/// Returns the baseline's spot with a player locked to the baseline's strategy, at every decision and on every board. Its
/// solution is the opponent's best response.
///
/// # Errors
///
/// If the spot has no such player, the baseline has no rivers, or the strategies would be past the memory limit, as for
/// [`apply`].
pub fn freeze(baseline: &Solution<Spot>, player: Player, limits: &Limits) -> Result<Spot> {
    seat(player)?;
    Survey::new(baseline, |_, actor, _| actor == player).spot(limits)
}

/// As [`freeze`], for whoever acts at the end of a line. That decision is locked on every board, whatever cards the line names.
///
/// # Errors
///
/// As for that, and if the line leads to no decision.
pub fn freeze_decision(baseline: &Solution<Spot>, line: &Line, limits: &Limits) -> Result<Spot> {
    let end = baseline.game().data.walker().follow(line)?;
    end.player()?;
    Survey::new(baseline, |decision, _, _| decision == end.id()).spot(limits)
}

/// As [`freeze`], for both players on the streets before `street`. A solve then learns each subtree of that street for the
/// ranges that the baseline brings there.
///
/// # Errors
///
/// If the strategies would be past the memory limit.
pub fn freeze_before(baseline: &Solution<Spot>, street: Street, limits: &Limits) -> Result<Spot> {
    Survey::new(baseline, |_, _, own| own < street).spot(limits)
}
