//! A game whose rules are Python code: an object with the protocol `Rules` of `_native.pyi`.

use std::cell::{OnceCell, RefCell};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use pyo3::intern;
use pyo3::prelude::*;
use regretta::{Game, GameTree, Limits, Player, Turn};

use crate::call::guarded;

pub(crate) fn build(object: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<GameTree> {
    let rules = Rules {
        object: object.clone(),
        players: object.getattr("players")?.extract()?,
        title: object.getattr("title")?.extract()?,
        raised: RefCell::new(None),
    };
    let tree = guarded(|| GameTree::build(&&rules, limits));
    rules.raised.take().map_or(tree, Err)
}

/// The methods of a [`Game`] cannot fail. So the first exception is kept here, and from then on every state
/// is a terminal without payoffs, which ends the walk.
struct Rules<'py> {
    object: Bound<'py, PyAny>,
    players: usize,
    title: String,
    raised: RefCell<Option<PyErr>>,
}

impl<'py> Rules<'py> {
    fn ask<T>(&self, question: impl FnOnce(&Bound<'py, PyAny>, Python<'py>) -> PyResult<T>) -> Option<T> {
        if self.raised.borrow().is_some() {
            return None;
        }
        question(&self.object, self.object.py()).map_err(|error| self.raised.replace(Some(error))).ok()
    }
}

/// `None` follows an exception.
type State<'py> = Option<Bound<'py, PyAny>>;

impl<'a, 'py> Game for &'a Rules<'py> {
    type State = State<'py>;
    type Action = Action<'a, 'py>;

    fn players(&self) -> usize {
        self.players
    }

    fn title(&self) -> String {
        self.title.clone()
    }

    fn root(&self) -> Self::State {
        self.ask(|rules, _| rules.call_method0("root"))
    }

    fn turn(&self, state: &Self::State) -> Turn<Self::Action> {
        type Answer<'py> = (Option<usize>, Option<Bound<'py, PyAny>>, Vec<f64>);
        let turn = self.ask(|rules, py| {
            let (player, actions, numbers): Answer<'py> =
                rules.call_method1(intern!(py, "turn"), (state,))?.extract()?;
            let Some(actions) = actions else { return Ok(Turn::Terminal(numbers)) };
            let count = actions.len()?;
            let menu = Rc::new(Menu { rules: self, state: state.clone(), actions, names: OnceCell::new() });
            let actions = (0..count).map(|index| Action { menu: menu.clone(), index });
            Ok(match player {
                Some(player) => Turn::Decision(Player(player), actions.collect()),
                None => Turn::Chance(actions.zip(numbers).collect()),
            })
        });
        turn.unwrap_or(Turn::Terminal(Vec::new()))
    }

    fn play(&self, state: &Self::State, action: &Self::Action) -> Self::State {
        self.ask(|rules, py| {
            rules.call_method1(intern!(py, "play"), (state, action.menu.actions.get_item(action.index)?))
        })
    }

    fn infoset(&self, state: &Self::State, player: Player) -> String {
        self.ask(|rules, py| rules.call_method1(intern!(py, "infoset"), (state, player.0))?.extract())
            .unwrap_or_default()
    }
}

/// The actions of one state. They are named on demand, since the forecast of a game's size needs no names, and
/// those of some games cost more than all the rest.
struct Menu<'a, 'py> {
    rules: &'a Rules<'py>,
    state: State<'py>,
    actions: Bound<'py, PyAny>,
    names: OnceCell<Vec<String>>,
}

/// Actions are alike if their names are.
#[derive(Clone)]
struct Action<'a, 'py> {
    menu: Rc<Menu<'a, 'py>>,
    index: usize,
}

impl Action<'_, '_> {
    fn name(&self) -> &str {
        let Menu { rules, state, actions, names } = &*self.menu;
        let names = names.get_or_init(|| {
            rules
                .ask(|rules, py| rules.call_method1(intern!(py, "names"), (state, actions))?.extract())
                .unwrap_or_default()
        });
        names.get(self.index).map_or("", String::as_str)
    }
}

impl fmt::Display for Action<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl PartialEq for Action<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Action<'_, '_> {}

impl Hash for Action<'_, '_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name().hash(hasher);
    }
}
