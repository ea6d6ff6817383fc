// numbers.xy are the frequency and the phase.
fn sine_grating(own: vec2f, numbers: vec4f, turn: vec2f) -> f32 {
    return cosine(numbers.x * own.x + numbers.y);
}
