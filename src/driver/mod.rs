pub mod simulated;
fn refuse_without_blocks(_:&crate::protocol::Plan)->crate::diagnostic::Result<()>{Ok(())}
