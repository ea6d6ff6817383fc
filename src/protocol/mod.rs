//! From a JSON file to a checked plan in frames, pixels and cd/m2.
//!
//! ```text
//! source -> spec -> compile -> Plan -> Trial -> Scene
//! ```
//!
//! Compiling builds every trial that can occur, and works out the roles. After it, nothing reads the
//! spec or the source. Checking is a step of its own, since a stored session is never checked again.

pub mod block;
pub mod builtin;
pub mod check;
mod compile;
pub mod describe;
pub mod document;
pub mod experiment;
pub mod layout;
mod looks;
pub mod plan;
pub mod planting;
pub mod procedure;
mod roles;
pub mod script;
mod shape;
pub mod source;
pub mod spec;
pub mod stored;
pub mod timeline;
pub mod trial;
