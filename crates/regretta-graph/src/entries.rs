//! Lists the kernels in PTX text.
//!
//! The driver tells how many parameters a kernel has only by failing for the first one past the end, and
//! compute-sanitizer counts that failure as an error in the program. So the count is read from the text.

use crate::early;

/// What the text says of a kernel.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) parameters: usize,
    pub(crate) starts_early: bool,
}

pub(crate) fn entries(ptx: &str) -> Vec<Entry> {
    let code = without_comments(ptx);
    let entry = |after_keyword: &str| {
        let header = after_keyword.split(['{', ';']).next()?;
        let mut words =
            header.split(|c: char| c.is_whitespace() || "(,".contains(c)).filter(|w| !w.is_empty());
        let name = words.next()?.to_owned();
        let parameters = words.filter(|word| word.starts_with(".param")).count();
        Some(Entry { name, parameters, starts_early: early::waits_first(after_keyword) })
    };
    code.split(".entry")
        .skip(1)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .filter_map(entry)
        .collect()
}

fn without_comments(ptx: &str) -> String {
    let mut code = String::with_capacity(ptx.len());
    let mut rest = ptx;
    while let Some((before, after)) = rest.split_once('/') {
        code.push_str(before);
        code.push(' ');
        let skip_past = |end| after[1..].split_once(end).map_or("", |(_, tail)| tail);
        rest = match after.as_bytes().first() {
            Some(b'/') => skip_past("\n"),
            Some(b'*') => skip_past("*/"),
            _ => after,
        };
    }
    code + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(ptx: &str) -> Vec<String> {
        entries(ptx).iter().map(|entry| format!("{}/{}", entry.name, entry.parameters)).collect()
    }

    #[test]
    fn generated_kernels_have_the_parameters_of_their_source() {
        assert_eq!(
            listed(include_str!("../tests/gpu/kernels.ptx")),
            [
                "axpy/4",
                "tick/1",
                "count/3",
                "count_and_only_clear/3",
                "sum_shared_and_meet/3",
                "choose/2",
                "spin/2",
                "count_threads/1",
                "early_tick/1",
                "early_shift/3"
            ]
        );
    }

    #[test]
    fn comments_and_bodies_add_no_kernels_and_no_parameters() {
        let ptx = "// .entry gone(.param .u32 a)
            .entry none { .param .b32 call; }
            .entry two(.param.u32 a,.param .align 8 .b8 b[16] /* { , .param .u32 c */) .maxntid 32, 1, 1 {}";
        assert_eq!(listed(ptx), ["none/0", "two/2"]);
    }
}
