//! What the environment says of the launcher that has started this process.

/// The end of a refusal, which says how to have the command ignore the launcher.
pub(super) const WAY_OUT: &str = "or set REGRETTA_ALONE=1 to let each process work by itself";

/// The variables with a process's rank and the number of ranks: those of Open MPI, of MPICH and `srun --mpi=pmi2`,
/// and of `srun --mpi=pmix`. A plain `srun` sets them too where Slurm's `MpiDefault` is one of those, and any
/// program that a task starts inherits them. So ranks may have been given different commands.
const VARIABLES: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
];

#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub rank: usize,
    pub count: usize,
}

impl Launch {
    /// Returns `None` unless there are other ranks.
    pub(crate) fn find() -> Option<Self> {
        if std::env::var_os("REGRETTA_ALONE").is_some_and(|value| !value.is_empty() && value != "0") {
            return None;
        }
        let number = |name| std::env::var(name).ok()?.parse().ok();
        let launch = VARIABLES
            .iter()
            .find_map(|[rank, count]| Some(Self { rank: number(rank)?, count: number(count)? }));
        launch.filter(|launch| launch.count > 1)
    }
}

/// Returns a name for the CPUs to which the launcher has bound this process.
pub(super) fn cpus() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap_or_default().into()
}
