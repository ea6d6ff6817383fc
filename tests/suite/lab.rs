//! A temporary folder in which the real program is run, with settings of its own.

use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Row = HashMap<String, String>;

pub struct Lab {
    folder: tempfile::TempDir,
    pub environment: Vec<(String, String)>,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn rows(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column]
        .parse()
        .unwrap_or_else(|_| panic!("{column} is no number in {row:?}"))
}

impl Lab {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            environment: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A grey picture of 8 bits. `describe` can add to what its file says of it.
    pub fn write_png(
        &self,
        name: &str,
        [width, height]: [u32; 2],
        codes: &[u8],
        describe: impl Fn(&mut png::Info),
    ) {
        let mut info = png::Info::with_size(width, height);
        describe(&mut info);

        let mut bytes = Vec::new();
        let encoder = png::Encoder::with_info(&mut bytes, info).unwrap();
        encoder
            .write_header()
            .unwrap()
            .write_image_data(codes)
            .unwrap();
        self.write(name, bytes);
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env("FECHNER_RIG", self.path("rig.json"))
            .stdin(std::process::Stdio::null());
        command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .envs(self.environment.iter().cloned());
        command
    }

    /// Arguments are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_fechner"));
        command.args(line.split_whitespace());
        command
    }

    /// The exit status, standard output and standard error.
    pub fn try_run(&self, line: &str) -> (i32, String, String) {
        let output = self.command(line).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        (output.status.code().unwrap_or(-1), out, errors)
    }

    pub fn run(&self, line: &str) -> String {
        let (status, out, errors) = self.try_run(line);
        assert_eq!(status, 0, "fechner {line}\n{errors}");
        out
    }

    /// The message of a command that must be refused as bad input.
    pub fn refusal(&self, line: &str) -> String {
        let (status, _, errors) = self.try_run(line);
        assert_eq!(status, 2, "fechner {line}\n{errors}");
        errors
    }

    pub fn fits(&self, arguments: &str) -> Vec<Value> {
        serde_json::from_str::<Value>(&self.run(&format!("fit --json {arguments}"))).unwrap()["fits"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn trials(&self, path: &str) -> Vec<Row> {
        rows(&self.run(&format!("export {path}")))
    }

    /// Makes `display.json`, and the rig's own: gamma 2.2, 53 cm wide.
    pub fn calibrate(&self, white: f64, distance_cm: f64) {
        let readings: String = (0..=255)
            .step_by(5)
            .map(|code| format!("{code},{}\n", gamma(white, code)))
            .collect();
        self.write("readings.csv", format!("level,luminance\n{readings}"));
        self.run(&format!("calibrate --from readings.csv --out display.json --width 53cm --distance {distance_cm}cm"));
    }

    /// An image's red, green and blue codes, row by row.
    pub fn picture(&self, name: &str) -> Vec<[u8; 3]> {
        let mut reader = png::Decoder::new(std::io::Cursor::new(
            std::fs::read(self.path(name)).unwrap(),
        ))
        .read_info()
        .unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes.as_chunks().0.to_vec()
    }
}

pub fn gamma(white: f64, code: u8) -> f64 {
    white * (f64::from(code) / 255.0).powf(2.2)
}

/// A pixel's luminance, given each channel's response as a grey.
pub fn light(pixel: [u8; 3], response: impl Fn(u8) -> f64) -> f64 {
    0.2126 * response(pixel[0]) + 0.7152 * response(pixel[1]) + 0.0722 * response(pixel[2])
}
