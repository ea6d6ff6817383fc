// The one output stage: the inverse of the calibration, then the dither.

// Bins that are even in the square root of luminance. Each holds a knot of the response, the codes just
// under and over it (packed as under + 1024 over), and the codes per unit of luminance on each side.
@group(0) @binding(1) var inverse_response: texture_storage_2d<rgba32float, read>;
@group(0) @binding(2) var blue_noise: texture_storage_2d<r32float, read>;

override TOP_CODE: f32;

// `share` runs from 0 at the display's darkest to 1 at its brightest.
fn output_codes(share: f32, pixel: vec2u) -> vec4f {
    let held = clamp(share, 0.0, 1.0);
    let bin = textureLoad(inverse_response, vec2i(i32(sqrt(held) * (f32(BINS) - 0.5)), 0));
    let past = held - bin.x;
    let over = floor(bin.y / 1024.0);
    let code = select(over, bin.y - 1024.0 * over, past < 0.0);
    let steps = past * select(bin.w, bin.z, past < 0.0);
    let threshold = textureLoad(blue_noise, pixel & vec2u(127u)).x;
    // Green's threshold opposes red's and blue's, so that their errors in luminance partly cancel.
    let codes = (code + floor(steps + vec2f(threshold, 1.0 - threshold))) * (1.0 / TOP_CODE);
    return vec4f(codes.x, codes.y, codes.x, 1.0);
}
