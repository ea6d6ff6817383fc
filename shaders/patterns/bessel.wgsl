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

// numbers.x is the frequency.
fn bessel(own: vec2f, numbers: vec4f, turn: vec2f) -> f32 {
    return bessel_j0(6.2831853 * numbers.x * length(own));
}
