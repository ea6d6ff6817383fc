// numbers.xy are the frequency and the phase.
fn square_grating(own: vec2f, numbers: vec4f, turn: vec2f) -> f32 {
    let period = 1.0 / max(numbers.x, 1e-9);
    let inside = (abs(fract(numbers.x * own.x + numbers.y) - 0.5) - 0.25) * period;
    let own_bar = behind_edge(abs(inside), turn) + behind_edge(period / 2.0 - abs(inside), turn) - 1.0;
    return sign(inside) * (2.0 * own_bar - 1.0);
}
