// Carriers and apertures, in pixels. A pixel on an edge takes the share of its area that is covered.

// cos(2 pi turns), within 1e-6. The built-in cosine is only promised to 5e-4.
fn cosine(turns: f32) -> f32 {
    let x = abs(fract(turns) - 0.5) - 0.25;
    let s = x * x;
    return x * (6.2831640 + s * (-41.337142 + s * (81.340769 + s * -70.993433)));
}

// Minimax fits to the power series and to the asymptotic modulus and phase, within 2e-5.
fn bessel_j0(x: f32) -> f32 {
    if x < 4.0 {
        let y = x * x * 0.0625;
        return 1.0 + y * (-3.9998512 + y * (3.9978584 + y * (-1.7677273 + y * (0.4236571 + y * -0.0510899))));
    }
    let inverse = 1.0 / x;
    let square = inverse * inverse;
    let turns = x * 0.15915494 - 0.125 + inverse * (-0.01986492 + square * 0.00845407);
    return (0.79783185 - square * 0.045257) * sqrt(inverse) * cosine(turns);
}

// The share of a pixel behind a straight edge that lies `depth` beyond its centre, with normal `turn`.
fn behind_edge(depth: f32, turn: vec2f) -> f32 {
    let long = max(abs(turn.x), abs(turn.y));
    let short = max(min(abs(turn.x), abs(turn.y)), 1e-6);
    let corner = max((long + short) / 2.0 - abs(depth), 0.0);
    let beyond = select(corner * corner / (2.0 * long * short), 0.5 - abs(depth) / long, corner > short);
    return select(beyond, 1.0 - beyond, depth > 0.0);
}

fn within_band(at: f32, half_width: f32, turn: vec2f) -> f32 {
    return behind_edge(half_width - at, turn) - behind_edge(-half_width - at, turn);
}

fn square_wave(turns: f32, frequency: f32, turn: vec2f) -> f32 {
    let period = 1.0 / max(frequency, 1e-9);
    let inside = (abs(fract(turns) - 0.5) - 0.25) * period;
    let own = behind_edge(abs(inside), turn) + behind_edge(period / 2.0 - abs(inside), turn) - 1.0;
    return sign(inside) * (2.0 * own - 1.0);
}

fn circle_height(radius: f32, across: vec4f) -> vec4f {
    return sqrt(max((radius - across) * (radius + across), vec4f(0.0)));
}

// The pixel is folded into one quadrant, as up to four boxes. In each, the disc covers a rectangle, a
// trapezium and a circular segment. Differences of large areas, which f32 would spoil, never arise.
fn within_disc(at: vec2f, radius: f32) -> f32 {
    let beyond = length(at) - radius;
    if abs(beyond) > 0.71 {
        return f32(beyond < 0.0);
    }
    let low = max(abs(at) - 0.5, vec2f(0.0));
    let high = abs(at) + 0.5;
    let folded = max(0.5 - abs(at), vec2f(0.0));
    let x0 = vec4f(low.x, 0.0, low.x, 0.0);
    let x1 = vec4f(high.x, folded.x, high.x, folded.x);
    let y0 = vec4f(low.y, low.y, 0.0, 0.0);
    let y1 = vec4f(high.y, high.y, folded.y, folded.y);
    let enters = clamp(circle_height(radius, y1), x0, x1);
    let leaves = clamp(circle_height(radius, y0), x0, x1);
    let top = clamp(circle_height(radius, enters), y0, y1);
    let bottom = clamp(circle_height(radius, leaves), y0, y1);
    let s = ((leaves - enters) * (leaves - enters) + (top - bottom) * (top - bottom)) / (4.0 * radius * radius);
    let series = 0.6666667 + s * (0.2 + s * (0.1071429 + s * (0.0694444 + s * (0.0497159 + s * (0.0378606 + s * 0.052)))));
    let segment = radius * radius * s * sqrt(s) * series;
    return dot((enters - x0) * (y1 - y0) + (leaves - enters) * ((top + bottom) / 2.0 - y0) + segment, vec4f(1.0));
}
