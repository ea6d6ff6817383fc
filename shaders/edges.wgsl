// Apertures, in pixels. A pixel on an edge takes the share of its area that is covered.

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
