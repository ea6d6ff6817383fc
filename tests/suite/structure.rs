//! Imports run one way, as docs/architecture.md says.

use crate::lab::project;
use std::path::Path;

const ORDER: [&str; 19] = [
    "diagnostic",
    "units",
    "random",
    "table",
    "fit",
    "calibration",
    "stimulus",
    "trial",
    "procedure",
    "protocol",
    "session",
    "observer",
    "analysis",
    "report",
    "gpu",
    "store",
    "device",
    "driver",
    "cli",
];

fn source(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| source(&entry.unwrap().path()))
            .collect(),
        Err(_) => String::from_utf8(
            std::fs::read(path)
                .or_else(|_| std::fs::read(path.with_extension("rs")))
                .unwrap(),
        )
        .unwrap(),
    }
}

#[test]
fn no_module_uses_a_later_one_and_the_pure_ones_touch_no_device() {
    for (index, module) in ORDER.iter().enumerate() {
        let text = source(&project("src").join(module));
        ORDER[index + 1..].iter().for_each(|later| {
            assert!(
                !text.contains(&format!("crate::{later}")),
                "{module} uses {later}"
            )
        });
        for effect in ["std::fs", "std::time", "std::thread", "wgpu::", "winit::"]
            .iter()
            .filter(|_| !ORDER[..=index].contains(&"gpu"))
        {
            assert!(!text.contains(effect), "{module} uses {effect}");
        }
    }
}
