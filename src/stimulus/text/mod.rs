//! Text: shaping it, rasterising its exact outlines, and setting it on the screen as plates.

pub mod lettering;
pub mod raster;
pub mod setting;
