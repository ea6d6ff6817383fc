//! The real program in a real window, with real key events.

mod calibrating;
mod sessions;
mod tools;

use crate::rig::Rig;

/// A rig whose display has gamma 2.2 and a white of 200 cd/m2.
fn calibrated(rig: Rig) -> Rig {
    rig.lab.calibrate(200.0, 180.0);
    rig
}

/// Writes a changed template as `p.json`. A busy test machine drops frames, so no trial is repeated for that.
fn adapt(rig: &Rig, name: &str, changes: &[(&str, &str)]) {
    let change = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{name} has no {old}");
        text.replace(old, new)
    };
    let text = changes.iter().fold(
        crate::template(name).replace("\"disturbed\": \"keep\",", ""),
        change,
    );
    rig.lab.write(
        "p.json",
        text.replacen(
            "\"format\": 1,",
            "\"format\": 1, \"disturbed\": \"keep\",",
            1,
        ),
    );
    rig.lab.write(
        "stand-in-spectra.csv",
        crate::template("stand-in-spectra.csv"),
    );
}
