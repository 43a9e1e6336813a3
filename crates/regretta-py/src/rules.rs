//! A game whose rules are Python code: an object with the protocol `Rules` of `_native.pyi`.

use std::cell::OnceCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::intern;
use pyo3::prelude::*;
use regretta::{Game, Player, Turn, Walked};

/// The methods of a [`Game`] cannot fail. So the first exception is kept here, and from then on every state
/// is a terminal without payoffs, which ends the walk. Clones share it.
#[derive(Clone)]
pub(crate) struct Rules(Arc<Shared>);

struct Shared {
    object: Py<PyAny>,
    players: usize,
    title: String,
    raised: Mutex<Option<PyErr>>,
}

impl Rules {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(Shared {
            object: object.clone().unbind(),
            players: object.getattr("players")?.extract()?,
            title: object.getattr("title")?.extract()?,
            raised: Mutex::default(),
        })))
    }

    /// Returns what the rules have raised during some work, or else the work's own result.
    pub(crate) fn after<T>(&self, result: PyResult<T>) -> PyResult<T> {
        let raised = self.raised().take();
        raised.map_or(result, Err)
    }

    /// Tells a Python function how far a walk has come.
    pub(crate) fn report(&self, progress: &Bound<'_, PyAny>, walked: Walked) {
        self.ask(|_, _| progress.call1((walked.histories, walked.expected)).map(drop));
    }

    fn ask<T>(
        &self,
        question: impl for<'py> FnOnce(&Bound<'py, PyAny>, Python<'py>) -> PyResult<T>,
    ) -> Option<T> {
        if self.raised().is_some() {
            return None;
        }
        Python::attach(|py| question(self.0.object.bind(py), py))
            .map_err(|error| *self.raised() = Some(error))
            .ok()
    }

    fn raised(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.0.raised.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `None` follows an exception.
type State = Option<Py<PyAny>>;

impl Game for Rules {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        self.0.players
    }

    fn title(&self) -> String {
        self.0.title.clone()
    }

    fn root(&self) -> Self::State {
        self.ask(|rules, py| Ok(rules.call_method0(intern!(py, "root"))?.unbind()))
    }

    fn seeded_root(&self, seed: u64) -> Option<Self::State> {
        self.ask(|rules, py| {
            Ok(rules.call_method1(intern!(py, "seeded_root"), (seed,))?.extract::<State>()?)
        })?
        .map(Some)
    }

    fn turn(&self, state: &Self::State) -> Turn<Self::Action> {
        type Answer<'py> = (Option<usize>, Option<Bound<'py, PyAny>>, Vec<f64>);
        let turn = self.ask(|rules, py| {
            let (player, actions, numbers): Answer<'_> =
                rules.call_method1(intern!(py, "turn"), (state,))?.extract()?;
            let Some(actions) = actions else { return Ok(Turn::Terminal(numbers)) };
            let count = actions.len()?;
            let state = state.as_ref().map(|state| state.clone_ref(py));
            let menu = Rc::new(Menu {
                rules: self.clone(),
                state,
                actions: actions.unbind(),
                names: OnceCell::new(),
            });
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
            let action = action.menu.actions.bind(py).get_item(action.index)?;
            Ok(rules.call_method1(intern!(py, "play"), (state, action))?.unbind())
        })
    }

    fn infoset(&self, state: &Self::State, player: Player) -> String {
        self.ask(|rules, py| rules.call_method1(intern!(py, "infoset"), (state, player.0))?.extract())
            .unwrap_or_default()
    }
}

/// The actions of one state. They are named on demand, since the forecast of a game's size needs no names, and
/// those of some games cost more than all the rest.
struct Menu {
    rules: Rules,
    state: State,
    actions: Py<PyAny>,
    names: OnceCell<Vec<String>>,
}

/// Actions are alike if their names are.
#[derive(Clone)]
pub(crate) struct Action {
    menu: Rc<Menu>,
    index: usize,
}

impl Action {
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

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl PartialEq for Action {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Action {}

impl Hash for Action {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name().hash(hasher);
    }
}
