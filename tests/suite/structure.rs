//! Imports run one way, as docs/architecture.md says.

use crate::lab::project;
use std::path::Path;

fn source(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| source(&entry.unwrap().path()))
            .collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn the_fitters_know_only_the_floor() {
    let text = source(&project("src/fit"));
    for used in text.split("crate::").skip(1) {
        assert!(used.starts_with("base::") || used.starts_with("fit::"));
    }
}
