//! The tasks in their order. They are on the disk too, so that the next start goes on with them.

use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Condvar, Mutex, PoisonError};

use regretta::job::Cancel;
use serde::Deserialize;

use super::folder::{Folder, read_json, write_json};
use super::task::{Task, TaskState, Work, copy_of_spot};
use super::{App, lock};
use crate::failure::Failure;
use crate::view::answer::{Answer, from_json, json};
use crate::view::topics::{Reading, Solutions};

const MOST_TASKS: usize = 1000;

/// A question to the solve that is running, and where its answer goes.
pub(super) type Question = (Reading, Sender<Answer>);

pub(super) struct Queue {
    file: PathBuf,
    shared: Mutex<Shared>,
    has_changed: Condvar,
}

struct Shared {
    tasks: Vec<Task>,
    last_id: u64,
    /// It stays until the last save is done, also if its task has been paused or cancelled.
    at_work: Option<AtWork>,
}

struct AtWork {
    id: u64,
    out: String,
    cancel: Cancel,
    questions: Sender<Question>,
}

impl Queue {
    pub(super) fn load(folder: &Folder) -> Result<Self, Failure> {
        let file = folder.own("queue.json")?;
        let mut tasks: Vec<Task> = read_json(&file)?;
        for task in tasks.iter_mut().filter(|task| task.state == TaskState::Running) {
            task.state = TaskState::Waiting;
        }
        let last_id = tasks.iter().map(|task| task.id).max().unwrap_or(0);
        Ok(Self {
            file,
            shared: Mutex::new(Shared { tasks, last_id, at_work: None }),
            has_changed: Condvar::new(),
        })
    }

    pub(super) fn tasks(&self) -> Vec<Task> {
        lock(&self.shared).tasks.clone()
    }

    /// Whether a task that is not done writes or reads a file.
    pub(super) fn needs(&self, name: &str) -> bool {
        let shared = lock(&self.shared);
        let reads =
            |task: &Task| matches!(&task.work, Work::Adjust(adjustment) if adjustment.solution == name);
        let mut open = shared.tasks.iter().filter(|task| task.state != TaskState::Done);
        open.any(|task| task.out == name || reads(task))
            || shared.at_work.as_ref().is_some_and(|work| work.out == name)
    }

    pub(super) fn next_id(&self) -> u64 {
        let mut shared = lock(&self.shared);
        shared.last_id += 1;
        shared.last_id
    }

    pub(super) fn add(&self, task: Task) -> Result<(), Failure> {
        if lock(&self.shared).tasks.len() >= MOST_TASKS {
            return Err(Failure::bad_input(format!(
                "the queue lists {MOST_TASKS} tasks, which is the limit; remove some"
            )));
        }
        self.change(|shared| shared.tasks.push(task))
    }

    fn change(&self, change: impl FnOnce(&mut Shared)) -> Result<(), Failure> {
        let mut shared = lock(&self.shared);
        change(&mut shared);
        self.has_changed.notify_all();
        write_json(&self.file, &shared.tasks)
    }

    /// Waits for a task, and marks it as running.
    pub(super) fn take(&self, cancel: Cancel, questions: Sender<Question>) -> Task {
        let mut shared = lock(&self.shared);
        loop {
            if let Some(task) = shared.tasks.iter_mut().find(|task| task.state == TaskState::Waiting) {
                task.state = TaskState::Running;
                task.messages.clear();
                let task = task.clone();
                shared.at_work = Some(AtWork { id: task.id, out: task.out.clone(), cancel, questions });
                return task;
            }
            shared = self.has_changed.wait(shared).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Notes the progress of a task, which is not worth a write to the disk.
    pub(super) fn note(&self, id: u64, note: impl FnOnce(&mut Task)) {
        lock(&self.shared).tasks.iter_mut().find(|task| task.id == id).map(note);
    }

    /// With no `state` the task was stopped, and goes on unless it is paused.
    pub(super) fn end(&self, id: u64, state: Option<TaskState>) -> Result<(), Failure> {
        self.change(|shared| {
            shared.at_work = None;
            if let Some(task) = shared.tasks.iter_mut().find(|task| task.id == id) {
                task.state = state.unwrap_or(if task.state == TaskState::Paused {
                    task.state
                } else {
                    TaskState::Waiting
                });
            }
        })
    }
}

impl Solutions for Queue {
    fn read(&self, id: &str, reading: Reading) -> Answer {
        let (sender, answer) = channel();
        if let Some(work) = lock(&self.shared).at_work.as_ref().filter(|work| id.parse() == Ok(work.id)) {
            // If the solve ends first, the question is dropped.
            let _ = work.questions.send((reading, sender.clone()));
        }
        drop(sender);
        answer.recv().unwrap_or_else(|_| {
            Err(Failure::bad_input("that solve is not running now; open its file from the queue"))
        })
    }
}

#[derive(Deserialize)]
struct Order {
    id: u64,
    to: Steering,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Steering {
    Pause,
    Continue,
    /// What it has saved stays in the library.
    Remove,
}

pub(super) fn steer(app: &App, body: &[u8]) -> Answer {
    let Order { id, to } = from_json(body)?;
    app.queue.change(|shared| {
        let Some(index) = shared.tasks.iter().position(|task| task.id == id) else { return };
        let task = &mut shared.tasks[index];
        match (to, task.state) {
            (Steering::Pause, TaskState::Waiting | TaskState::Running) => task.state = TaskState::Paused,
            (Steering::Continue, TaskState::Paused | TaskState::Failed) => task.state = TaskState::Waiting,
            (Steering::Remove, _) => drop(shared.tasks.remove(index)),
            _ => return,
        }
        shared.at_work.iter().filter(|work| work.id == id).for_each(|work| work.cancel.cancel());
    })?;
    if matches!(to, Steering::Remove) {
        // An adjustment has none.
        let _ = std::fs::remove_file(app.folder.own(&copy_of_spot(id))?);
    }
    Ok(json(&app.queue.tasks()))
}
