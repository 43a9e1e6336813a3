//! Commands that read one node.

use regretta::holdem::Combo;
use regretta::{Cursor, Player};

use super::{Arguments, Command, Needs, accept, reply_is_unknown};
use crate::names::Node;
use crate::reply::{INCORRECT_NODE, Reply, Result, number, spaced, vector};
use crate::session::Session;

pub(super) const COMMANDS: &[Command] = &[
    ("show_node", Needs::Tree, show_node),
    ("show_children", Needs::Tree, show_children),
    ("show_effective_stack", Needs::Tree, |session, _| {
        Ok(Reply::line(session.tree()?.spot().summary().stack))
    }),
    ("show_board_no_iso", Needs::Tree, |session, _| Ok(Reply::line(spaced(session.tree()?.spot().board())))),
    ("show_win_evs", Needs::Tree, show_win_evs),
    ("show_strategy", Needs::Strategy, show_strategy),
    ("show_strategy_pp", Needs::Strategy, show_strategy_pp),
    ("print_all_strats", Needs::Strategy, print_all_strats),
    ("show_range", Needs::StrategyIfAny, show_range),
    ("calc_ev", Needs::Strategy, calc_ev),
    ("calc_ev_pp", Needs::Strategy, calc_ev_pp),
    ("calc_global_freq", Needs::Strategy, calc_global_freq),
    ("show_category_names", Needs::Nothing, reply_is_unknown),
    ("show_categories", Needs::Nothing, reply_is_unknown),
    ("show_cats", Needs::Nothing, reply_is_unknown),
    ("show_cats_pp", Needs::Nothing, reply_is_unknown),
    ("set_display_iso", Needs::Nothing, |_, _| {
        Err("is not supported; every reply has the tree's own suits".into())
    }),
    ("reset_display_iso", Needs::Nothing, accept),
];

/// A figure for each combo, such as its value, with what the combo counts for in their mean.
pub(super) struct ByHand {
    /// NaN for a combo that the player cannot hold.
    pub figures: Vec<f64>,
    /// The combo's reach times that of the opponent's hands which it does not block.
    pub matchups: Vec<f64>,
    pub mean: f64,
}

impl ByHand {
    pub(super) fn new(cursor: &Cursor, player: Player, figures: Vec<f64>) -> Result<Self> {
        let total = cursor.matchups();
        let matchups = cursor.probabilities(player)?.into_iter().map(|share| share * total).collect();
        let mean = cursor.mean(player, &figures)?;
        Ok(Self { figures: only_held(cursor, player, &figures, f64::NAN)?, matchups, mean })
    }

    /// Lists the hands for people, the best first.
    pub(super) fn pretty(&self) -> Reply {
        let mut hands: Vec<Combo> =
            Combo::all().filter(|combo| !self.figures[combo.index()].is_nan()).collect();
        hands.sort_by(|one, other| self.figures[other.index()].total_cmp(&self.figures[one.index()]));
        let row = |combo: Combo| {
            format!("{combo}: {:.3}; {:.3}", self.figures[combo.index()], self.matchups[combo.index()])
        };
        Reply::lines([format!("EV: {:.3}", self.mean)].into_iter().chain(hands.into_iter().map(row)))
    }
}

/// Gives `absent` to the combos that are blocked or out of the player's range.
fn only_held(cursor: &Cursor, player: Player, array: &[f64], absent: f64) -> Result<Vec<f64>> {
    let mut held = vec![absent; Combo::COUNT];
    cursor.combos(player)?.into_iter().for_each(|combo| held[combo.index()] = array[combo.index()]);
    Ok(held)
}

/// Returns a row for each child.
fn strategy(cursor: &Cursor) -> Result<Vec<Vec<f64>>> {
    let player = cursor.player().ok_or(INCORRECT_NODE)?;
    cursor.strategy()?.iter().rev().map(|row| only_held(cursor, player, row, 0.0)).collect()
}

fn show_node(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.node(0, session)?;
    Ok(Reply::Text(session.tree()?.block(&node)))
}

fn show_children(session: &mut Session, arguments: &Arguments) -> Result {
    let children = arguments.node(0, session)?.children()?;
    let tree = session.tree()?;
    Ok(Reply::Text(
        children
            .iter()
            .enumerate()
            .map(|(index, child)| format!("child {index}:\n{}", tree.block(child)))
            .collect(),
    ))
}

fn show_win_evs(session: &mut Session, arguments: &Arguments) -> Result {
    let Player(player) = arguments.player(0)?;
    let payoffs = arguments.node(1, session)?.betting.payoffs().ok_or(INCORRECT_NODE)?[player];
    Ok(Reply::line([payoffs.win, payoffs.lose, payoffs.tie].map(number).join(" ")))
}

fn show_strategy(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    Ok(Reply::lines(strategy(&session.tree()?.strategy_cursor(&node)?)?.iter().map(|row| vector(row))))
}

fn show_strategy_pp(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    let cursor = session.tree()?.strategy_cursor(&node)?;
    let rows = strategy(&cursor)?;
    let hand = |combo: Combo| {
        format!("{combo}: {}", spaced(rows.iter().map(|row| format!("{:.3}", row[combo.index()]))))
    };
    Ok(Reply::lines(cursor.combos(node.player()?)?.into_iter().map(hand)))
}

/// It writes as it goes, since a flop has gigabytes of them.
fn print_all_strats(session: &mut Session, _: &Arguments) -> Result {
    fn print(session: &mut Session, node: &Node, cursor: &Cursor) -> Result<()> {
        if cursor.player().is_some() {
            let rows: String = strategy(cursor)?.iter().map(|row| vector(row) + "\n").collect();
            session.output.write(&format!("{}\n{rows}", node.name));
        }
        for child in cursor.children() {
            let child = child?;
            if let Some(&step) = child.line().steps().last().filter(|_| !session.output.is_closed()) {
                print(session, &node.play(step)?, &child)?;
            }
        }
        Ok(())
    }
    let first = Node::find(session.tree()?.spot(), "r:0")?;
    let cursor = session.tree()?.cursor(&first)?;
    print(session, &first, &cursor).and(Ok(Reply::Text(String::new())))
}

fn show_range(session: &mut Session, arguments: &Arguments) -> Result {
    let player = arguments.player(0)?;
    if arguments.words.len() == 1 {
        return Ok(Reply::line(vector(session.setup.range(player).weights())));
    }
    let node = arguments.node(1, session)?;
    Ok(Reply::line(vector(&session.tree()?.strategy_cursor(&node)?.range(player)?)))
}

fn values(session: &mut Session, arguments: &Arguments) -> Result<ByHand> {
    let player = arguments.player(0)?;
    let node = arguments.node(1, session)?;
    let cursor = session.tree()?.cursor(&node)?;
    ByHand::new(&cursor, player, cursor.values(player)?)
}

fn calc_ev(session: &mut Session, arguments: &Arguments) -> Result {
    let values = values(session, arguments)?;
    Ok(Reply::lines([vector(&values.figures), vector(&values.matchups)]))
}

fn calc_ev_pp(session: &mut Session, arguments: &Arguments) -> Result {
    Ok(values(session, arguments)?.pretty())
}

fn calc_global_freq(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.node(0, session)?;
    let cursor = session.tree()?.strategy_cursor(&node)?;
    let root = std::iter::successors(Some(cursor.clone()), Cursor::parent).last();
    Ok(Reply::line(number(cursor.matchups() / root.map_or(f64::NAN, |root| root.matchups()))))
}
