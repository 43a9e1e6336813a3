//! Commands that describe a tree. The library's [`Setup`](regretta::holdem::pio::Setup) gives most of them their meaning.

use regretta::holdem::pio::Effect;
use regretta::holdem::{Flops, Payout, SpotConfig, Summary};
use regretta::{Device, Precision};

use super::{Arguments, Command, Needs, accept, reply_is_unknown};
use crate::reply::{NO_TREE, Refusal, Reply, Result, megabytes, spaced};
use crate::session::Session;
use crate::tree::Tree;

/// They are saved as a solution's notes, which hold no more.
const MOST_INFO_BYTES: usize = 1 << 20;

pub(super) const COMMANDS: &[Command] = &[
    ("set_range", Needs::Nothing, set_up),
    ("set_board", Needs::Nothing, set_up),
    ("set_pot", Needs::Nothing, set_up),
    ("set_eff_stack", Needs::Nothing, set_up),
    ("set_isomorphism", Needs::Nothing, set_up),
    ("add_line", Needs::Nothing, set_up),
    ("remove_line", Needs::Nothing, set_up),
    ("force_line", Needs::Nothing, set_up),
    ("clear_lines", Needs::Nothing, set_up),
    ("build_tree", Needs::Idle, set_up),
    ("set_rake", Needs::IdleTree, set_up),
    ("reset_icm_tables", Needs::Nothing, set_up),
    ("set_icm_point", Needs::Nothing, set_up),
    ("set_icm", Needs::IdleTree, set_icm),
    ("add_preflop_line", Needs::Nothing, set_up),
    ("remove_preflop_line", Needs::Nothing, set_up),
    ("clear_preflop_lines", Needs::Nothing, set_up),
    ("build_preflop_tree", Needs::Idle, set_up),
    ("add_to_subset", Needs::Nothing, set_up),
    ("reset_subset", Needs::Nothing, set_up),
    ("show_subset", Needs::Nothing, show_subset),
    ("recover_subset", Needs::Tree, recover_subset),
    ("add_schematic_tree", Needs::IdleTree, set_up),
    ("add_all_flops", Needs::IdleTree, add_all_flops),
    ("free_tree", Needs::Idle, free_tree),
    ("is_tree_present", Needs::Nothing, |session, _| Ok(Reply::line(session.tree.is_some()))),
    ("estimate_schematic_tree", Needs::Nothing, estimate_schematic_tree),
    ("estimate_tree", Needs::Nothing, estimate_tree),
    ("estimate_rebuild_tree", Needs::Tree, estimate_tree),
    ("estimate_rebuild_forgotten_streets", Needs::Tree, estimate_tree),
    ("ignore_mem_check", Needs::Nothing, ignore_mem_check),
    ("add_info_line", Needs::Nothing, add_info_line),
    ("reset_tree_info", Needs::Nothing, reset_tree_info),
    ("show_tree_info", Needs::Nothing, show_tree_info),
    ("list_algorithms", Needs::Nothing, |_, _| {
        Ok(Reply::lines(["auto", "v4_small", "v4_large", "pio_cfr", "original_pio"]))
    }),
    ("set_algorithm", Needs::Nothing, accept),
    ("small_strats", Needs::Nothing, accept),
    ("set_bet_sizes", Needs::Nothing, accept),
    ("set_donk_bet", Needs::Nothing, accept),
    ("show_tree_params", Needs::Nothing, reply_is_unknown),
];

fn set_up(session: &mut Session, arguments: &Arguments) -> Result {
    match session.setup.apply(arguments.command, arguments.words)? {
        Effect::Noted | Effect::Unknown => {}
        Effect::Tree(config) => build(session, &config)?,
        Effect::Payout(payout) => session.tree()?.set_payout(payout)?,
    }
    Ok(Reply::Done)
}

/// A tree that is refused leaves the one before it as it was.
fn build(session: &mut Session, config: &SpotConfig) -> Result<()> {
    let Session { options, settings, .. } = session;
    let spot = config.build(&options.limits)?;
    let [needed, limit] = [spot.memory_bytes_on(1, None, None), options.limits.memory_bytes];
    // `go` would be refused too, but some clients hang on an error from that.
    if needed > limit && settings.checks_memory && !matches!(options.device, Device::Cuda(_)) {
        let [needed, limit] = [needed, limit].map(megabytes);
        return Err(Refusal(format!(
            "the tree needs {needed}, and the limit is {limit}; if a GPU can hold it, send `ignore_mem_check on`"
        )));
    }
    session.tree = Some(Tree::new(spot, &session.options));
    Ok(())
}

/// Clients turn ICM off by this with no points, and wait for both lines.
fn set_icm(session: &mut Session, arguments: &Arguments) -> Result {
    match set_up(session, arguments) {
        Err(Refusal(reason)) if !session.setup.has_icm_points() => {
            let tree = session.tree()?;
            if !tree.spot().payout().is_in_chips() {
                tree.set_payout(Payout::Chips { rake: None })?;
            }
            Ok(Reply::line(format!("ERROR: set_icm {reason}\nset_icm ok!")))
        }
        other => other,
    }
}

/// It completes the preflop tree, so the rake or the ICM that was set for that stays.
fn add_all_flops(session: &mut Session, arguments: &Arguments) -> Result {
    if let Effect::Tree(mut config) = session.setup.apply(arguments.command, arguments.words)? {
        let preflop = session.tree()?.spot();
        if !preflop.board().is_empty() {
            return Err(NO_TREE.into());
        }
        config.payout = preflop.payout().clone();
        build(session, &config)?;
    }
    Ok(Reply::Done)
}

fn show_subset(session: &mut Session, _: &Arguments) -> Result {
    Ok(Reply::lines(
        session.setup.subset.iter().map(|(flop, weight)| format!("{weight} {}", spaced(flop.cards()))),
    ))
}

fn recover_subset(session: &mut Session, _: &Arguments) -> Result {
    let Some(Flops::Subset(flops)) = session.tree()?.spot().config().flops else {
        return Err("the tree has no subset of flops".into());
    };
    session.setup.subset = flops;
    Ok(Reply::Done)
}

fn free_tree(session: &mut Session, _: &Arguments) -> Result {
    session.tree = None;
    Ok(Reply::Done)
}

/// Measures the tree that `build_tree` would build now.
fn measure_lines(session: &mut Session) -> Result<Summary> {
    let Effect::Tree(config) = session.setup.apply("build_tree", &[])? else { return Err(NO_TREE.into()) };
    Ok(config.summary(&session.options.limits)?)
}

fn estimate_schematic_tree(session: &mut Session, _: &Arguments) -> Result {
    let summary = measure_lines(session)?;
    let sizes = [("v4_large", Precision::F32), ("v4_small", Precision::Bits16)];
    Ok(Reply::lines(sizes.map(|(name, precision)| {
        format!("estimated tree size ({name}): {}", megabytes(summary.memory_bytes(Some(precision), None)))
    })))
}

fn estimate_tree(session: &mut Session, _: &Arguments) -> Result {
    let summary = match &session.tree {
        Some(tree) => tree.spot().summary().clone(),
        None => measure_lines(session)?,
    };
    Ok(Reply::line(format!("estimated tree size: {}", megabytes(summary.memory_bytes(None, None)))))
}

fn ignore_mem_check(session: &mut Session, arguments: &Arguments) -> Result {
    session.settings.checks_memory = !matches!(arguments.words, ["on" | "1"]);
    Ok(Reply::Done)
}

fn add_info_line(session: &mut Session, arguments: &Arguments) -> Result {
    let line = arguments.text_from(0);
    if session.info.len() + line.len() >= MOST_INFO_BYTES {
        return Err("the lines would be over 1 MiB, which is the limit".into());
    }
    session.info.extend([line, "\n"]);
    Ok(Reply::Done)
}

fn show_tree_info(session: &mut Session, _: &Arguments) -> Result {
    let header = session.tree.as_ref().filter(|_| session.info.is_empty()).map(Tree::header);
    Ok(Reply::Text(header.unwrap_or_else(|| session.info.clone())))
}

fn reset_tree_info(session: &mut Session, _: &Arguments) -> Result {
    session.info.clear();
    Ok(Reply::Done)
}
