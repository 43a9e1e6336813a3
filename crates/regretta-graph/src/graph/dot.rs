//! Draws a graph for Graphviz.

use super::{Branching, Graph, Work};
use crate::Shape;

impl Graph {
    /// The graph in Graphviz's DOT language. Child graphs and bodies are boxes beside their nodes.
    pub fn to_dot(&self) -> String {
        let mut lines = vec!["digraph {".into(), "  compound=true;".into(), "  node [shape=box];".into()];
        self.draw("n", "  ", &mut lines);
        lines.join("\n") + "\n}\n"
    }

    fn draw(&self, prefix: &str, indent: &str, lines: &mut Vec<String>) {
        for (index, node) in self.nodes.iter().enumerate() {
            let (id, label) =
                (format!("{prefix}{index}"), escape(&format!("{}\n{}", node.name, detail(&node.work))));
            let shape = if matches!(node.work, Work::Branch { .. }) { ", shape=diamond" } else { "" };
            lines.push(format!("{indent}{id} [label=\"{label}\"{shape}];"));
            lines.extend(
                self.dependencies(self.edges.id(index))
                    .iter()
                    .map(|earlier| format!("{indent}{prefix}{} -> {id};", earlier.0)),
            );
            for (case, inner) in
                node.work.graphs().iter().enumerate().filter(|(_, inner)| !inner.nodes.is_empty())
            {
                let title = match node.work {
                    Work::Branch { kind: Branching::If, .. } => ["then", "else"][case].into(),
                    Work::Branch { kind: Branching::Switch, .. } => format!("case {case}"),
                    _ => escape(&node.name),
                };
                lines.extend([
                    format!("{indent}subgraph cluster_{id}_{case} {{"),
                    format!("{indent}  label=\"{title}\";"),
                ]);
                inner.draw(&format!("{id}_{case}_"), &format!("{indent}  "), lines);
                lines.push(format!("{indent}}}"));
                lines.push(format!(
                    "{indent}{id} -> {id}_{case}_0 [style=dashed, lhead=cluster_{id}_{case}];"
                ));
            }
        }
    }
}

fn detail(work: &Work) -> String {
    let sizes = |sizes: [u32; 3]| {
        let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
        sizes[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("×")
    };
    match work {
        Work::Kernel(launch) => {
            let (launch, Shape { grid, block, .. }) = (launch.get(), launch.get().shape());
            let priority =
                if launch.priority > 0 { format!(", priority {}", launch.priority) } else { String::new() };
            format!("{}<<<{}, {}>>>{priority}", launch.kernel.name(), sizes(grid), sizes(block))
        }
        Work::Copy { to: memory, .. } | Work::Fill { to: memory, .. } | Work::Allocate { memory, .. } => {
            format!("{} of {} bytes", work.kind(), memory.bytes)
        }
        _ => work.kind().to_string(),
    }
}

fn escape(text: &str) -> String {
    let plain = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    plain.replace(char::is_control, " ")
}
