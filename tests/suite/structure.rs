//! Imports run one way, as docs/architecture.md says, and the shader agrees with Rust.

use crate::lab::project;
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use syn::visit::{self, Visit};
use syn::{ItemUse, UseTree};

/// A module's or an item's names, from the crate's root.
type Route = Vec<String>;

/// Each top module, and those that it may import.
const ALLOWED: &[(&str, &str)] = &[
    ("base", ""),
    ("record", "base"),
    ("expr", "base record"),
    ("stimulus", "base record expr"),
    ("procedure", "base record"),
    ("task", "base record expr stimulus"),
    ("protocol", "base record expr stimulus procedure task"),
    ("session", "base record stimulus procedure task protocol"),
    ("fit", "base"),
    ("analysis", "base record fit"),
    ("report", "base fit analysis"),
    (
        "studies",
        "base record stimulus protocol session fit analysis",
    ),
    (
        "rig",
        "base record stimulus procedure task protocol session studies",
    ),
    (
        "cli",
        "base record procedure task protocol session fit analysis report studies rig",
    ),
];

/// The paths that a file writes, with the braces of `use` multiplied out.
#[derive(Default)]
struct Paths(Vec<Route>);

impl Paths {
    fn add_tree(&mut self, mut route: Route, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                route.push(path.ident.to_string());
                self.add_tree(route, &path.tree);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_tree(route.clone(), tree);
                }
            }
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { ident, .. }) => {
                route.push(ident.to_string());
                self.0.push(route);
            }
            UseTree::Glob(_) => self.0.push(route),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(Route::new(), &item.tree);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }
}

fn paths(text: &str) -> Vec<Route> {
    let mut paths = Paths::default();
    paths.visit_file(&syn::parse_file(text).unwrap());
    paths.0
}

/// What a module's text names within the crate.
fn imports(module: &[String], text: &str) -> Vec<Route> {
    let resolve = |path: Route| match path.iter().take_while(|name| *name == "super").count() {
        0 => (path[0] == "crate").then(|| path[1..].to_vec()),
        up => Some([&module[..module.len() - up], &path[up..]].concat()),
    };
    paths(text).into_iter().filter_map(resolve).collect()
}

/// The items that modules take from their children and may pass on, each with the route to its home.
fn passed_on(modules: &[(Route, String)]) -> HashMap<Route, Route> {
    let mut homes = HashMap::new();
    for (module, text) in modules {
        for path in paths(text).into_iter().filter(|path| path.len() > 1) {
            let home = [&module[..], &path].concat();
            if modules
                .iter()
                .any(|(child, _)| *child == home[..=module.len()])
            {
                homes.insert([&module[..], &path[path.len() - 1..]].concat(), home);
            }
        }
    }
    homes
}

/// Each module's route and text.
fn modules(path: &Path, route: Route) -> Vec<(Route, String)> {
    let Ok(entries) = std::fs::read_dir(path) else {
        let is_rust = path.extension().is_some_and(|ending| ending == "rs");
        return Vec::from_iter(is_rust.then(|| (route, std::fs::read_to_string(path).unwrap())));
    };

    let mut found = Vec::new();
    for entry in entries.map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_str().unwrap();
        let own = (!["mod", "lib", "main"].contains(&name)).then(|| name.to_owned());
        found.extend(modules(&entry, route.iter().cloned().chain(own).collect()));
    }
    found
}

/// For each import, the two siblings that it runs between. An import from a module's own ancestor has none.
fn between_siblings(modules: &[(Route, String)]) -> BTreeSet<(Route, Route)> {
    let homes = passed_on(modules);
    let mut edges = BTreeSet::new();
    for (module, text) in modules {
        for import in imports(module, text) {
            let import = homes.get(&import).unwrap_or(&import);
            let shared = module
                .iter()
                .zip(import)
                .take_while(|(a, b)| a == b)
                .count();
            if let Some((from, to)) = module.get(..=shared).zip(import.get(..=shared)) {
                edges.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    edges
}

/// The imports that are left once all that lead to no circle are taken away.
fn circles(mut edges: BTreeSet<(Route, Route)>) -> Vec<String> {
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|(next, _)| next == to) && before.iter().any(|(_, last)| last == from)
        });
        if edges == before {
            return edges
                .iter()
                .map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/")))
                .collect();
        }
    }
}

fn source() -> Vec<(Route, String)> {
    modules(&project("src"), Route::new())
}

#[test]
fn each_wing_imports_only_what_it_may() {
    for (from, to) in between_siblings(&source())
        .iter()
        .filter(|(from, _)| from.len() == 1)
    {
        let (_, allowed) = ALLOWED.iter().find(|(name, _)| *name == from[0]).unwrap();
        assert!(
            allowed.split(' ').contains(&to[0].as_str()),
            "{} imports {}",
            from[0],
            to[0]
        );
    }
}

#[test]
fn no_imports_run_in_a_circle() {
    assert_eq!(circles(between_siblings(&source())), [""; 0]);
}

#[test]
fn a_circle_is_found_through_braces_inline_paths_and_reexports() {
    let module =
        |route: &str, text: &str| (route.split('/').map(Into::into).collect(), text.to_owned());
    let made_up = [
        module("a/x", "use crate::{c, b::{self, y::Y}};"),
        module("b/y", "fn f() { super::super::a::x::g() }"),
        module("c", "pub use d::D;"),
        module("c/d", "use super::e::E;"),
        module("c/e", "use super::D;"),
    ];
    assert_eq!(
        circles(between_siblings(&made_up)),
        ["a -> b", "b -> a", "c/d -> c/e", "c/e -> c/d"]
    );
}

#[test]
fn only_the_command_line_knows_its_parser() {
    for (module, text) in source() {
        assert!(!text.contains("clap") || module[0] == "cli", "{module:?}");
    }
}

#[test]
fn uniforms_are_laid_out_as_the_shader_reads_them() {
    use wgpu::naga::{TypeInner, front::wgsl};

    let shader = wgsl::parse_str(&fechner::rig::gpu::shader::source()).unwrap();
    for (name, size, offsets) in fechner::rig::gpu::layouts() {
        let (_, found) = shader
            .types
            .iter()
            .find(|(_, found)| found.name.as_deref() == Some(name))
            .unwrap();
        let TypeInner::Struct { members, span } = &found.inner else {
            panic!("{name} is no struct");
        };
        let in_shader = members
            .iter()
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
        assert_eq!((*span as usize, in_shader.collect_vec()), (size, offsets));
    }
}
