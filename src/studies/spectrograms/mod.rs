//! The study of spectrograms: their identification, predicted from judged similarity.

pub mod measures;
pub mod observer;
pub mod variants;
