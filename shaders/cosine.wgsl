// cos(2 pi turns), within 1e-6. The built-in cosine is only promised to 5e-4.
fn cosine(turns: f32) -> f32 {
    let x = abs(fract(turns) - 0.5) - 0.25;
    let s = x * x;
    return x * (6.2831640 + s * (-41.337142 + s * (81.340769 + s * -70.993433)));
}
