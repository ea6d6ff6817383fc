// The direction of a point in turns, clockwise from straight up. The built-in atan2 may be off by 2e-4,
// which many cycles would multiply. This is Abramowitz and Stegun's 4.4.49.
fn bearing(point: vec2f) -> f32 {
    let side = abs(point);
    let t = min(side.x, side.y) / max(max(side.x, side.y), 1e-20);
    let s = t * t;
    let tail = 0.1065626393 + s * (-0.0752896400 + s * (0.0429096138 + s * (-0.0161657367 + s * 0.0028662257)));
    let eighth = 0.1591549431 * t * (1.0 + s * (-0.3333314528 + s * (0.1999355085 + s * (-0.1420889944 + s * tail))));

    let quarter = select(eighth, 0.25 - eighth, side.x > side.y);
    let half = select(quarter, 0.5 - quarter, point.y < 0.0);
    return select(half, -half, point.x < 0.0);
}

// numbers.xyz are the cycles, the phase, and the square of the hub's radius.
fn radial(own: vec2f, numbers: vec4f, turn: vec2f) -> f32 {
    let wave = cosine(numbers.x * bearing(own) + numbers.y);
    return select(wave, 0.0, dot(own, own) < numbers.z);
}
