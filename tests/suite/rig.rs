//! The virtual rig of tests/rig/with-rig: its screen, its keyboard and its sound card.

use crate::lab::{Lab, Row, project, rows};
use std::io::{BufRead, BufReader, IoSlice};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use x11rb::connection::{Connection, RequestConnection};

/// X keycodes.
pub const KEYPAD: [u8; 10] = [90, 87, 88, 89, 83, 84, 85, 79, 80, 81];
pub const SPACE: u8 = 65;
pub const ESCAPE: u8 = 9;

/// A child that dies with its test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        Self(command.stdout(Stdio::null()).spawn().unwrap())
    }

    pub fn status(&mut self) -> i32 {
        until("the program to end", || self.0.try_wait().unwrap())
            .code()
            .unwrap_or(-1)
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill")
                .args([name, &self.0.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
    }
}

pub fn pause(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "waited in vain for {what}"
        );
        std::thread::sleep(Duration::from_micros(300));
    }
}

pub struct Screen {
    file: std::fs::File,
    start: u64,
}

impl Screen {
    fn open(path: &str) -> Self {
        let (file, mut header) = (std::fs::File::open(path).unwrap(), [0; 80]);
        file.read_exact_at(&mut header, 0).unwrap();
        let word = |at: usize| u64::from(u32::from_be_bytes(header.as_chunks().0[at]));
        Self {
            start: word(0) + 12 * word(19),
            file,
        }
    }

    /// Pixels in reading order, from a column and a row.
    pub fn pixels(&self, [x, y]: [u64; 2], count: usize) -> Vec<[u8; 3]> {
        let mut bytes = vec![0; 4 * count];
        self.file
            .read_exact_at(&mut bytes, self.start + 4 * (y * 1920 + x))
            .unwrap();
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&[blue, green, red, _]| [red, green, blue])
            .collect()
    }

    /// A square about the centre.
    pub fn middle(&self, side: u64) -> Vec<[u8; 3]> {
        (540 - side / 2..540 + side / 2)
            .flat_map(|y| self.pixels([960 - side / 2, y], side as usize))
            .collect()
    }

    pub fn green(&self, at: [u64; 2]) -> u8 {
        self.pixels(at, 1)[0][1]
    }

    /// Whether there is dark text on a grey row.
    pub fn has_text(&self, y: u64) -> bool {
        let row = self.pixels([400, y], 1120);
        row[0][1] > 60 && row.iter().any(|pixel| pixel[1] < 40)
    }

    /// Pages have a hint at the bottom.
    pub fn shows_page(&self) -> bool {
        self.has_text(1016)
    }
}

pub struct Rig {
    pub lab: Lab,
    pub screen: Screen,
    keyboard: x11rb::rust_connection::RustConnection,
    servers: Child,
}

impl Rig {
    pub fn start() -> Self {
        Self::launch(Command::new(project("tests/rig/with-rig")))
    }

    /// Xvfb alone: no refresh, no window manager and no sound.
    pub fn bare() -> Self {
        let mut command = Command::new(project("tests/rig/with-rig"));
        command.arg("--bare");
        Self::launch(command)
    }

    fn launch(mut command: Command) -> Self {
        let script = "env | grep -E '^(DISPLAY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR|PULSE_SERVER|ALSA_CONFIG_PATH|RIG_FRAMEBUFFER)='; echo; cat";
        let mut servers = command
            .args(["sh", "-c", script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(servers.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let mut lab = Lab::new();
        lab.environment = lines
            .map_while(|line| {
                line.split_once('=')
                    .map(|(name, value)| (name.into(), value.into()))
            })
            .collect();
        let variable = |name: &str| {
            &lab.environment
                .iter()
                .find(|(known, _)| known == name)
                .expect("the rig starts")
                .1
        };
        let keyboard = x11rb::connect(Some(variable("DISPLAY"))).unwrap().0;
        Self {
            screen: Screen::open(variable("RIG_FRAMEBUFFER")),
            keyboard,
            servers,
            lab,
        }
    }

    pub fn another_screen(&self) -> Screen {
        Screen {
            file: self.screen.file.try_clone().unwrap(),
            start: self.screen.start,
        }
    }

    /// A real key event, through the XTEST extension's FakeInput request.
    pub fn key_event(&self, code: u8, down: bool) {
        let mut request = [0; 36];
        let extension = self
            .keyboard
            .extension_information("XTEST")
            .unwrap()
            .unwrap()
            .major_opcode;
        request[..6].copy_from_slice(&[extension, 2, 9, 0, if down { 2 } else { 3 }, code]);
        self.keyboard
            .send_request_without_reply(&[IoSlice::new(&request)], Vec::new())
            .unwrap();
        self.keyboard.flush().unwrap();
    }

    pub fn press(&self, code: u8) {
        self.key_event(code, true);
        pause(10);
        self.key_event(code, false);
    }

    pub fn leave_page(&self) {
        until("a page", || self.screen.shows_page().then_some(()));
        until("the page to go", || {
            pause(60);
            self.press(SPACE);
            (0..100).find(|_| {
                pause(5);
                !self.screen.shows_page()
            })
        });
    }

    pub fn start_program(&self, line: &str) -> Running {
        Running::start(self.lab.command(line))
    }

    /// The rows of a session's own trials.csv, once there are so many.
    pub fn rows(&self, session: &str, count: usize) -> Vec<Row> {
        until("a trial's row", || {
            pause(2);
            let table = self.lab.read(&format!("data/{session}/trials.csv"));
            (table.ends_with('\n') && table.lines().count() > count).then(|| rows(&table))
        })
    }

    pub fn record_sound(&self) -> Running {
        let mut recorder = self.lab.program("parec");
        recorder.args([
            "-d",
            "rig.monitor",
            "--format=float32le",
            "--rate=48000",
            "--channels=1",
            "--latency-msec=5",
        ]);
        Running(
            recorder
                .stdout(std::fs::File::create(self.lab.path("sound.f32")).unwrap())
                .spawn()
                .unwrap(),
        )
    }

    /// Each recorded tone's start in seconds, and its frequency by zero crossings.
    pub fn tones(&self) -> Vec<[f64; 2]> {
        let samples: Vec<f32> = std::fs::read(self.lab.path("sound.f32"))
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        let loud: Vec<usize> = (0..samples.len())
            .filter(|&at| samples[at].abs() > 0.02)
            .collect();
        let tone = |run: &[usize]| {
            let own = &samples[run[0]..run[run.len() - 1]];
            let crossings = own
                .windows(2)
                .filter(|pair| pair[0] <= 0.0 && pair[1] > 0.0)
                .count();
            [
                run[0] as f64 / 48e3,
                48e3 * crossings as f64 / own.len() as f64,
            ]
        };
        loud.chunk_by(|a, b| b - a < 4800).map(tone).collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        drop(self.servers.stdin.take());
        let _ = self.servers.wait();
    }
}
