// One region of a frame: layers summed in luminance. Each pipeline fixes what kinds of layer it holds,
// so that the branches on kind cost nothing.

struct Layer {
    centre: vec2f,
    turn: vec2f,
    // A grating's frequency and phase, or a grid's elements per pixel and half its size in elements.
    carrier: vec4f,
    aperture: vec2f,
    gaussian: f32,
    amplitude: f32,
}

struct Region {
    half_screen: vec2f,
    dither: vec2u,
    // The centre and the two radii of the polygonal ring that is drawn; with no radius, everything is.
    ring: vec4f,
    background: f32,
    field: f32,
    black: f32,
    inverse_range: f32,
    layers: array<Layer, 12>,
}

@group(0) @binding(0) var<uniform> region: Region;
@group(1) @binding(0) var grid_0: texture_storage_2d<r32float, read>;
@group(1) @binding(1) var grid_1: texture_storage_2d<r32float, read>;
@group(1) @binding(2) var grid_2: texture_storage_2d<r32float, read>;
@group(1) @binding(3) var grid_3: texture_storage_2d<r32float, read>;

override KIND_0: u32; override KIND_1: u32; override KIND_2: u32; override KIND_3: u32;
override KIND_4: u32; override KIND_5: u32; override KIND_6: u32; override KIND_7: u32;
override KIND_8: u32; override KIND_9: u32; override KIND_10: u32; override KIND_11: u32;
override HAS_FIELD: bool;
override SIDES: u32;

// A kind's low four bits are its carrier, and the next two its aperture.
const SINE = 2u; const SQUARE = 3u; const BESSEL = 4u; const FIRST_GRID = 5u;
const DISC = 1u; const RING = 2u; const RECTANGLE = 3u;
const GAUSSIAN = 64u; const COVERS = 128u; const TURNED = 256u;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    if region.ring.w == 0.0 {
        return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
    }
    let turns = f32((index >> 1u) % SIDES) / f32(SIDES);
    let radius = select(region.ring.z, region.ring.w, (index & 1u) == 1u);
    return vec4f((region.ring.xy + radius * vec2f(cosine(turns), cosine(turns - 0.25))) / region.half_screen, 0.0, 1.0);
}

fn element(slot: u32, at: vec2i) -> f32 {
    if slot == 0u { return textureLoad(grid_0, at).x; }
    if slot == 1u { return textureLoad(grid_1, at).x; }
    if slot == 2u { return textureLoad(grid_2, at).x; }
    return textureLoad(grid_3, at).x;
}

fn add_layer(under: f32, kind: u32, index: u32, point: vec2f) -> f32 {
    if kind == 0u {
        return under;
    }
    let layer = region.layers[index];
    let at = point - layer.centre;
    var own = at;
    if (kind & TURNED) != 0u {
        own = vec2f(at.x * layer.turn.x - at.y * layer.turn.y, at.x * layer.turn.y + at.y * layer.turn.x);
    }
    let carrier = kind & 15u;
    let aperture = (kind >> 4u) & 3u;
    var value = 1.0;
    var window = 1.0;
    if carrier == SINE {
        value = cosine(layer.carrier.x * own.x + layer.carrier.y);
    } else if carrier == SQUARE {
        value = square_wave(layer.carrier.x * own.x + layer.carrier.y, layer.carrier.x, layer.turn);
    } else if carrier == BESSEL {
        value = bessel_j0(6.2831853 * layer.carrier.x * length(at));
    } else if carrier >= FIRST_GRID {
        // The nudge settles a pixel centre that lies on a border between elements the same way everywhere.
        let cell = (vec2f(own.x, -own.y) + 1e-3) * layer.carrier.xy + layer.carrier.zw;
        let held = clamp(cell, vec2f(0.0), 2.0 * layer.carrier.zw - 1e-3);
        value = element(carrier - FIRST_GRID, vec2i(held));
        window = f32(all(cell >= vec2f(0.0)) && all(cell < 2.0 * layer.carrier.zw));
    }
    if aperture == DISC {
        window *= within_disc(at, layer.aperture.x);
    } else if aperture == RING {
        window *= within_disc(at, layer.aperture.x) - within_disc(at, layer.aperture.y);
    } else if aperture == RECTANGLE {
        window *= within_band(own.x, layer.aperture.x, layer.turn) * within_band(own.y, layer.aperture.y, layer.turn);
    }
    if (kind & GAUSSIAN) != 0u {
        window *= exp(layer.gaussian * dot(at, at));
    }
    if (kind & COVERS) != 0u {
        return mix(under, layer.amplitude * value, window);
    }
    return under + layer.amplitude * value * window;
}

fn luminance_at(pixel: vec2f) -> f32 {
    let at = vec2f(pixel.x - region.half_screen.x, region.half_screen.y - pixel.y);
    var sum = add_layer(add_layer(add_layer(region.background, KIND_0, 0u, at), KIND_1, 1u, at), KIND_2, 2u, at);
    sum = add_layer(add_layer(add_layer(sum, KIND_3, 3u, at), KIND_4, 4u, at), KIND_5, 5u, at);
    sum = add_layer(add_layer(add_layer(sum, KIND_6, 6u, at), KIND_7, 7u, at), KIND_8, 8u, at);
    sum = add_layer(add_layer(add_layer(sum, KIND_9, 9u, at), KIND_10, 10u, at), KIND_11, 11u, at);
    if HAS_FIELD {
        return mix(region.black, sum, within_disc(at, region.field));
    }
    return sum;
}

@fragment
fn codes(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return output_codes((luminance_at(pixel.xy) - region.black) * region.inverse_range, vec2u(pixel.xy) + region.dither);
}

@fragment
fn luminance(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(luminance_at(pixel.xy));
}
