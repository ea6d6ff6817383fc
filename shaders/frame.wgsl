// One region of a frame: layers summed in luminance. Each pipeline fixes what kinds of layer it holds,
// so that the branches on kind cost nothing. src/rig/gpu/shader.rs adds the names of the kinds, and
// the function `formula`, which calls each pattern's own.

struct Layer {
    centre: vec2f,
    turn: vec2f,
    // A formula's numbers, or a grid's elements per pixel and half its size in elements.
    carrier: vec4f,
    aperture: vec2f,
    gaussian: f32,
    amplitude: f32,
    // The corners of the part of a grid that shows, in elements.
    shown: vec4f,
    // The columns of the matrix that undoes a stretch.
    unstretch: vec4f,
}

struct Region {
    half_screen: vec2f,
    dither: vec2u,
    // The centre and the two radii of the polygonal ring that is drawn; with no radius, everything is.
    ring: vec4f,
    // The first pixel, and the one just outside.
    bounds: vec4u,
    background: f32,
    field: f32,
    black: f32,
    inverse_range: f32,
    layers: array<Layer, MOST_LAYERS>,
}

@group(0) @binding(0) var<uniform> region: Region;
@group(1) @binding(0) var grid_0: texture_storage_2d<r32float, read>;
@group(1) @binding(1) var grid_1: texture_storage_2d<r32float, read>;
@group(1) @binding(2) var grid_2: texture_storage_2d<r32float, read>;
@group(1) @binding(3) var grid_3: texture_storage_2d<r32float, read>;
@group(2) @binding(0) var running_sum: texture_storage_2d<r32float, read_write>;

override KIND_0: u32; override KIND_1: u32; override KIND_2: u32; override KIND_3: u32;
override KIND_4: u32; override KIND_5: u32; override KIND_6: u32; override KIND_7: u32;
override KIND_8: u32; override KIND_9: u32; override KIND_10: u32; override KIND_11: u32;
override HAS_FIELD: bool;
// Whether the region's layers were summed beforehand, into grid_0.
override IS_SUMMED: bool;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    if region.ring.w == 0.0 {
        return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
    }
    let turns = f32((index >> 1u) % SIDES) / f32(SIDES);
    let radius = select(region.ring.z, region.ring.w, (index & 1u) == 1u);
    let at = region.ring.xy + radius * vec2f(cosine(turns), cosine(turns - 0.25));
    return vec4f(at / region.half_screen, 0.0, 1.0);
}

fn element(slot: u32, at: vec2i) -> f32 {
    if slot == 0u { return textureLoad(grid_0, at).x; }
    if slot == 1u { return textureLoad(grid_1, at).x; }
    if slot == 2u { return textureLoad(grid_2, at).x; }
    return textureLoad(grid_3, at).x;
}

fn openness(kind: u32, layer: Layer, at: vec2f, own: vec2f) -> f32 {
    var window = 1.0;
    let aperture = kind & APERTURE;
    if aperture == DISC {
        window = within_disc(at, layer.aperture.x);
    } else if aperture == RING {
        window = within_disc(at, layer.aperture.x) - within_disc(at, layer.aperture.y);
    } else if aperture == RECTANGLE {
        window = within_band(own.x, layer.aperture.x, layer.turn) * within_band(own.y, layer.aperture.y, layer.turn);
    }
    if (kind & GAUSSIAN) != 0u {
        window *= exp(layer.gaussian * dot(at, at));
    }
    return window;
}

fn add_layer(under: f32, kind: u32, index: u32, point: vec2f) -> f32 {
    if kind == 0u {
        return under;
    }
    let layer = region.layers[index];
    let on_screen = point - layer.centre;
    var at = on_screen;
    if (kind & STRETCHED) != 0u {
        at = layer.unstretch.xy * at.x + layer.unstretch.zw * at.y;
    }
    var own = at;
    if (kind & TURNED) != 0u {
        own = vec2f(at.x * layer.turn.x - at.y * layer.turn.y, at.x * layer.turn.y + at.y * layer.turn.x);
    }

    var value = 1.0;
    var window = openness(kind, layer, at, own);
    let carrier = kind & CARRIER;
    if carrier >= FIRST_FORMULA {
        value = formula(carrier - FIRST_FORMULA, own, layer.carrier, layer.turn);
    } else if carrier >= FIRST_GRID {
        let on_grid = select(own, on_screen, (kind & UPRIGHT) != 0u);
        // The nudge settles a pixel centre that lies on a border between elements the same way everywhere.
        let cell = (vec2f(on_grid.x, -on_grid.y) + 1e-3) * layer.carrier.xy + layer.carrier.zw;
        let held = clamp(cell, vec2f(0.0), 2.0 * layer.carrier.zw - 1e-3);
        value = element(carrier - FIRST_GRID, vec2i(held));
        window *= f32(all(cell >= layer.shown.xy) && all(cell < layer.shown.zw));
    }

    if (kind & COVERS) != 0u {
        return mix(under, layer.amplitude * value, window);
    }
    return under + layer.amplitude * value * window;
}

fn point_of(pixel: vec2f) -> vec2f {
    return vec2f(pixel.x - region.half_screen.x, region.half_screen.y - pixel.y);
}

fn luminance_at(pixel: vec2f) -> f32 {
    let at = point_of(pixel);
    var sum = region.background;
    if IS_SUMMED {
        sum = textureLoad(grid_0, vec2i(pixel)).x;
    }
    sum = add_layer(add_layer(add_layer(sum, KIND_0, 0u, at), KIND_1, 1u, at), KIND_2, 2u, at);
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
    let share = (luminance_at(pixel.xy) - region.black) * region.inverse_range;
    return output_codes(share, vec2u(pixel.xy) + region.dither);
}

@fragment
fn luminance(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(luminance_at(pixel.xy));
}

// Adds one layer of a crowd to the running sum. With no layer, it starts the sum at the background.
@compute @workgroup_size(WORKGROUP, WORKGROUP)
fn accumulate(@builtin(global_invocation_id) invocation: vec3u) {
    let pixel = region.bounds.xy + invocation.xy;
    if any(pixel >= region.bounds.zw) {
        return;
    }
    var sum = region.background;
    if KIND_0 != 0u {
        sum = add_layer(textureLoad(running_sum, pixel).x, KIND_0, 0u, point_of(vec2f(pixel) + 0.5));
    }
    textureStore(running_sum, pixel, vec4f(sum));
}
