//! The grammar of protocol files. These types and their comments are also the JSON Schema.

pub mod block;
pub mod phase;
pub mod procedure;
pub mod simulation;
pub mod study;
pub mod top;
