//! Runs a description as plain stream launches.

use crate::driver::{ConditionParameter, Current};
use crate::graph::Work;
use crate::{Gpu, Graph, Result};

impl Graph {
    /// Launches the nodes one by one on the GPU's stream, with no heap allocation.
    ///
    /// The host waits at the end of each turn of a loop, to read the condition. It waits for nothing else.
    pub fn run_eagerly(&self, gpu: &Gpu) -> Result<()> {
        self.check_runs_on(gpu)?;
        run(self, gpu, &gpu.context.enter()?, ConditionParameter::NONE)
    }
}

fn run(graph: &Graph, gpu: &Gpu, current: &Current<'_>, condition: ConditionParameter) -> Result<()> {
    for node in &graph.nodes {
        let operation = format_args!("launching node `{}`", node.name);
        match &node.work {
            Work::Kernel(launch) => current.launch(launch, condition, operation)?,
            Work::Copy { from, to } => current.copy(from, to, operation)?,
            Work::Zero(memory) => current.fill(memory, 0, operation)?,
            Work::Repeat(body) => {
                let flag = gpu.eager_flag();
                current.fill(&flag, 1, operation)?;
                let mut again = [1; size_of::<u32>()];
                while again != [0; size_of::<u32>()] {
                    run(body, gpu, current, ConditionParameter::eager(&flag))?;
                    current.read(&flag, 0, &mut again, format_args!("running loop `{}`", node.name))?;
                }
            }
        }
    }
    Ok(())
}
