//! Kernels that start early, along what CUDA calls programmatic edges.

use std::borrow::Cow;

use crate::graph::Work;
use crate::{Graph, NodeId};

/// It waits until the kernel before has ended and its writes are seen.
const WAIT: &str = "griddepcontrol.wait;";
/// What the functions of `include/regretta_graph.cuh` leave in PTX, and what each stands for.
const MARKS: [(&str, &str); 2] = [
    ("// regretta_graph::start_early", WAIT),
    ("// regretta_graph::admit_next", "griddepcontrol.launch_dependents;"),
];
/// The first architecture that has them.
const HOPPER: u32 = 90;

/// The PTX with the instructions in place of their marks, if the GPU has them.
pub(crate) fn enabled(ptx: &str, (major, minor): (u32, u32)) -> Cow<'_, str> {
    if 10 * major + minor < HOPPER || !MARKS.iter().any(|(mark, _)| ptx.contains(mark)) {
        return ptx.into();
    }
    let target = ptx.lines().find_map(|line| line.strip_prefix(".target sm_")).unwrap_or_default();
    let digits = target.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let Ok(architecture) = digits.parse::<u32>() else { return ptx.into() };
    let (old, new) = (format!(".target sm_{digits}"), format!(".target sm_{}", architecture.max(HOPPER)));
    MARKS.iter().fold(ptx.replacen(&old, &new, 1), |ptx, (mark, code)| ptx.replace(mark, code)).into()
}

/// Whether the body of a kernel waits before it can have branched or touched memory that others see.
pub(crate) fn waits_first(body: &str) -> bool {
    let Some((before, _)) = body.split_once(WAIT) else { return false };
    let is_too_soon = |word: &str| {
        let (instruction, qualifiers) = word.split_once('.').unwrap_or((word, ""));
        let acts = [
            "ld", "ldu", "st", "atom", "red", "cp", "tex", "suld", "sust", "call", "bra", "brx", "ret",
            "exit",
        ];
        acts.contains(&instruction) && !qualifiers.starts_with("param") && !qualifiers.starts_with("local")
    };
    !before.split([' ', '\t', '\n', ';', '{']).any(is_too_soon)
}

impl Graph {
    /// Whether the node waits by itself, for the one kernel that it depends on.
    ///
    /// The blocks of a cooperative kernel need the GPU at once, so none shares it with a kernel that only waits.
    pub(crate) fn starts_early(&self, id: NodeId) -> bool {
        let &[earlier] = self.dependencies(id) else { return false };
        let (Work::Kernel(before), Work::Kernel(own)) = (&self.nodes[earlier.0].work, &self.nodes[id.0].work)
        else {
            return false;
        };
        own.get().kernel.starts_early() && !own.get().shape().cooperative && !before.get().shape().cooperative
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entries::entries;

    const PTX: &str = include_str!("../tests/gpu/kernels.ptx");

    fn early_kernels(ptx: &str) -> Vec<String> {
        entries(ptx).into_iter().filter(|entry| entry.starts_early).map(|entry| entry.name).collect()
    }

    #[test]
    fn only_a_kernel_that_asks_starts_early_and_only_from_hopper_on() {
        assert_eq!(enabled(PTX, (8, 9)), PTX);
        assert!(early_kernels(PTX).is_empty());
        for capability in [(9, 0), (12, 0)] {
            let ptx = enabled(PTX, capability);
            assert_eq!(early_kernels(&ptx), ["early_tick", "early_shift"]);
            assert!(ptx.contains("\n.target sm_90\n"));
        }
    }

    #[test]
    fn a_kernel_that_touches_memory_before_it_waits_does_not_start_early() {
        for access in ["ld.global.nc.u32 %r1, [%rd1];", "st.u32 [%rd1], %r1;", "@%p1 bra $L__BB0_2;"] {
            let ptx = PTX.replacen(MARKS[0].0, &format!("{access}\n{}", MARKS[0].0), 1);
            assert_eq!(early_kernels(&enabled(&ptx, (9, 0))), ["early_shift"]);
        }
    }

    #[test]
    fn a_later_target_stays() {
        let ptx = PTX.replace(".target sm_75", ".target sm_100a");
        assert!(enabled(&ptx, (10, 0)).contains("\n.target sm_100a\n"));
    }
}
