//! The study of discs: their detection beside J0, before and after learning to identify them.

pub mod compound;
pub mod interrelation;
pub mod observer;
