//! The memory that Linux's control groups leave a process.
//!
//! `sysinfo` reads them too, but it knows no `memory.high` and counts the page cache as memory in use. The files are
//! described in the kernel's `admin-guide/cgroup-v2.rst` and `admin-guide/cgroup-v1/memory.rst`.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    One,
    Two,
}

/// The least that this process's group and the groups above it have left, if any has a limit. `root` is the root of
/// the file system.
pub(super) fn room(root: &Path) -> Option<u64> {
    let (version, group) = own_group(&read(&root.join("proc/self/cgroup")))?;
    let mounts = read(&root.join("proc/self/mountinfo"));
    let mut rooms = Vec::new();
    for mount in mounts.lines().filter_map(|line| Mount::parse(line, version)) {
        // A container is often shown only its own part of the hierarchy.
        let Ok(below) = group.strip_prefix(mount.group) else { continue };
        let top = root.join(mount.point.trim_start_matches('/'));
        rooms.extend(below.ancestors().filter_map(|group| room_in(&top.join(group), version)));
    }
    rooms.into_iter().min()
}

/// Reads lines like `4:memory:/job/step` and `0::/job/step`. Where both are there, version 1 has the memory.
fn own_group(listing: &str) -> Option<(Version, PathBuf)> {
    let mut unified = None;
    for line in listing.lines() {
        let Some((_, rest)) = line.split_once(':') else { continue };
        match rest.split_once(':') {
            Some(("", group)) => unified = Some((Version::Two, group.into())),
            Some((controllers, group)) if lists_memory(controllers) => {
                return Some((Version::One, group.into()));
            }
            _ => {}
        }
    }
    unified
}

fn lists_memory(list: &str) -> bool {
    list.split(',').any(|word| word == "memory")
}

/// A folder that shows a group and those below it.
struct Mount<'a> {
    group: &'a str,
    point: &'a str,
}

impl<'a> Mount<'a> {
    /// Reads a line like `40 36 0:36 /job /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory`.
    fn parse(line: &'a str, version: Version) -> Option<Self> {
        let (place, file_system) = line.split_once(" - ")?;
        let mut file_system = file_system.split(' ');
        let has_memory = match file_system.next()? {
            "cgroup" => version == Version::One && lists_memory(file_system.nth(1)?),
            "cgroup2" => version == Version::Two,
            _ => false,
        };
        let mut fields = place.split(' ').skip(3);
        let mount = Self { group: fields.next()?, point: fields.next()? };
        has_memory.then_some(mount)
    }
}

/// A group's limit, less what it holds that the kernel cannot take back when memory is short.
fn room_in(folder: &Path, version: Version) -> Option<u64> {
    // A file that says `max` has no number.
    let number = |name: &str| read(&folder.join(name)).trim().parse::<u64>().ok();
    let statistics = read(&folder.join("memory.stat"));
    let statistic = |key: &str| {
        statistics.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse::<u64>().ok())
    };
    // The lists of file pages leave out shared memory and tmpfs, which only swap could free.
    let (limits, usage, reclaimable) = match version {
        Version::One => (
            // The second is the least limit of the groups above, also of those that a container cannot see.
            [number("memory.limit_in_bytes"), statistic("hierarchical_memory_limit")],
            number("memory.usage_in_bytes"),
            // The kernel's own memory is not broken down here. Where it is large, it is mostly cached names of files.
            [
                statistic("total_active_file"),
                statistic("total_inactive_file"),
                number("memory.kmem.usage_in_bytes"),
            ],
        ),
        Version::Two => (
            // Past `memory.high` a group is not killed, but throttled until it all but stands still.
            [number("memory.max"), number("memory.high")],
            number("memory.current"),
            [statistic("active_file"), statistic("inactive_file"), statistic("slab_reclaimable")],
        ),
    };
    let limit = limits.into_iter().flatten().min()?;
    let used = reclaimable.into_iter().flatten().fold(usage.unwrap_or(0), u64::saturating_sub);
    Some(limit.saturating_sub(used))
}

/// A file that cannot be read sets no limit.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED: &str =
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw\n";

    /// The room on a machine that has these files in `/groups`.
    fn room_with(listing: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let write = |path: PathBuf, text: &str| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write(root.path().join("proc/self/cgroup"), listing);
        write(root.path().join("proc/self/mountinfo"), mounts);
        for (name, text) in files {
            write(root.path().join("groups").join(name), &format!("{text}\n"));
        }
        room(root.path())
    }

    #[test]
    fn what_a_group_uses_counts_but_for_its_caches() {
        let statistics =
            "anon 500\nfile 400\nshmem 100\ninactive_file 200\nactive_file 100\nslab_reclaimable 50";
        let files = [("memory.max", "1000"), ("memory.current", "950"), ("memory.stat", statistics)];
        assert_eq!(room_with("0::/\n", UNIFIED, &files), Some(400));
    }

    #[test]
    fn memory_high_is_a_limit() {
        for most in ["max", "1000"] {
            let files = [("job/memory.max", most), ("job/memory.high", "600"), ("job/memory.current", "100")];
            assert_eq!(room_with("0::/job\n", UNIFIED, &files), Some(500));
        }
    }

    #[test]
    fn a_group_above_counts_with_what_its_other_groups_use() {
        let files = [
            ("job/memory.max", "1000"),
            ("job/memory.current", "900"),
            ("job/step/memory.max", "max"),
            ("job/step/task/memory.max", "500"),
            ("job/step/task/memory.current", "10"),
            ("other/memory.max", "1"),
        ];
        assert_eq!(room_with("0::/job/step/task\n", UNIFIED, &files), Some(100));
    }

    #[test]
    fn a_group_past_its_limit_has_no_room() {
        let files = [("memory.high", "600"), ("memory.current", "700")];
        assert_eq!(room_with("0::/\n", UNIFIED, &files), Some(0));
    }

    #[test]
    fn without_a_limit_or_without_groups_there_is_no_figure() {
        let files = [("memory.max", "max"), ("memory.high", "max"), ("memory.current", "700")];
        assert_eq!(room_with("0::/\n", UNIFIED, &files), None);
        assert_eq!(room_with("", "", &[]), None);
    }

    #[test]
    fn version_1_is_read_in_a_container_that_sees_only_its_own_group() {
        let listing = "5:cpu,cpuacct:/pods/a\n4:memory:/pods/a\n0::/\n";
        let mounts = "40 36 0:35 /pods/a /groups/cpu rw - cgroup cgroup rw,cpu,cpuacct\n\
            41 36 0:36 /pods/a /groups/memory rw - cgroup cgroup rw,memory\n\
            42 36 0:37 / /groups/unified rw - cgroup2 cgroup2 rw\n";
        for (limit_above, left) in [(5000, 450), (800, 250)] {
            let statistics = format!(
                "active_file 1\nhierarchical_memory_limit {limit_above}\ntotal_inactive_file 200\ntotal_active_file 100"
            );
            let files = [
                ("memory/memory.limit_in_bytes", "1000"),
                ("memory/memory.usage_in_bytes", "900"),
                ("memory/memory.kmem.usage_in_bytes", "50"),
                ("memory/memory.stat", &statistics),
            ];
            assert_eq!(room_with(listing, mounts, &files), Some(left));
        }
    }
}
