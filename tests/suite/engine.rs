//! The engine on a virtual clock, with frames queued ahead of the screen as on a real display.

use crate::{assert_near, plan, protocol, template};
use fechner::protocol::stored;
use fechner::record::calibration::Calibration;
use fechner::record::header::{Clock, Sitting};
use fechner::record::session::Record;
use fechner::record::trial::{Status, TrialRecord};
use fechner::rig::devices::input::Press;
use fechner::rig::settings::Settings;
use fechner::session::engine::{self, Cue, Effect, Engine, Event};
use fechner::session::sequencer::Sequencer;
use fechner::session::view::{Hold, View};
use fechner::task::button::Button::{self, Character, Enter, Erase, Face, Left, Right, Space};
use std::collections::VecDeque;

const PERIOD: f64 = 1.0 / 60.0;

struct Display {
    engine: Engine,
    queued: VecDeque<View>,
    showing: View,
    time: f64,
    disk_works: bool,
    trials: Vec<TrialRecord>,
    /// Each tone, and when it is due.
    tones: Vec<(usize, f64)>,
}

impl Display {
    fn new(text: &str, seats: usize) -> Self {
        let plan = plan(text);
        let header = stored::header(
            &protocol(text).unwrap(),
            &plan,
            &Calibration::nominal(),
            Sitting::bare(60.0),
            5,
        );
        let engine = Engine::new(Sequencer::new(plan, &header), seats, 3);
        Self {
            engine,
            queued: VecDeque::new(),
            showing: View::Blank,
            time: 0.0,
            disk_works: true,
            trials: Vec::new(),
            tones: Vec::new(),
        }
    }

    /// One frame appears, after `missed` refreshes. Returns whether the session goes on.
    fn step(&mut self, missed: u32) -> bool {
        let made = self.engine.frame().map(|view| self.queued.push_back(view));
        for effect in std::mem::take(&mut self.engine.effects) {
            match effect {
                Effect::Append(Record::Trial(trial)) => {
                    self.trials.push(*trial);
                    self.engine.hear(if self.disk_works {
                        Event::Durable
                    } else {
                        Event::Hold(Hold::Disk("full".into()))
                    });
                }
                Effect::Play(Cue { tone, ahead }) => self
                    .tones
                    .push((tone, self.time + f64::from(ahead + 3) * PERIOD)),
                _ => {}
            }
        }
        if self.queued.len() > 2 {
            (self.showing, self.time) = (
                self.queued.pop_front().unwrap(),
                self.time + f64::from(1 + missed) * PERIOD,
            );
            self.engine.hear(Event::Shown {
                time: self.time,
                missed,
            });
        }
        made.is_some()
    }

    fn wait(&mut self, frames: u32) {
        for _ in 0..frames {
            self.step(0);
        }
    }

    fn press_as(&mut self, seat: usize, button: Button) {
        self.engine.hear(Event::Press(engine::Press {
            seat,
            button,
            time: self.time + 0.004,
            key: String::new(),
        }));
        self.wait(4);
    }

    fn press(&mut self, buttons: &[Button]) {
        buttons.iter().for_each(|&button| self.press_as(0, button));
    }

    /// Runs, leaving any pages, until this phase is on the screen.
    fn reach(&mut self, phase: usize) {
        for _ in 0..100_000 {
            match &self.showing {
                View::Trial(_, moment) if moment.phase == phase => return,
                View::Page(_) => self.press(&[Face(0)]),
                _ => assert!(self.step(0), "the session ended"),
            }
        }
        panic!("phase {phase} never came");
    }

    fn finish_trial(&mut self) -> TrialRecord {
        let before = self.trials.len();
        assert!((0..100_000).any(|_| !self.step(0) || self.trials.len() > before));
        self.trials[before].clone()
    }
}

fn responses(trial: &TrialRecord) -> Vec<&str> {
    trial
        .responses
        .iter()
        .map(|given| given.response.as_deref().unwrap_or("missed"))
        .collect()
}

#[test]
fn early_and_unbound_presses_are_no_answers_and_times_are_off_the_frame_grid() {
    let mut display = Display::new(&template("disc-identification"), 1);
    display.reach(0);
    let start = display.time;
    // The stimulus is already queued, but not yet on the screen.
    display.wait(29);
    display.press(&[
        Character('1'),
        Character('7'),
        Space,
        Character('3'),
        Character('4'),
    ]);
    let trial = display.finish_trial();
    assert_eq!(responses(&trial), ["sb"]);
    assert_near(
        trial.responses[0].rt_ms.unwrap(),
        11.0 * 1e3 * PERIOD + 4.0,
        0.01,
    );
    assert_near(trial.duration_ms.unwrap(), 34.0 * 1e3 * PERIOD, 0.01);
    let feedback = 1 + ["bb", "bs", "sb", "ss"]
        .iter()
        .position(|name| *name == trial.stimuli[0])
        .unwrap();
    assert_eq!([display.tones[0].0, display.tones[1].0], [0, feedback]);
    assert_near(display.tones[0].1, start, 1e-9);
    assert_near(display.tones[1].1, start + 64.0 * PERIOD, 1e-9);
}

#[test]
fn a_drop_in_the_stimulus_marks_that_trial_and_repeats_it_later_up_to_a_cap() {
    let mut display = Display::new(&template("demo").replace("\"keep\"", "\"repeat\""), 1);
    for number in 0..48 {
        display.reach(0);
        display.step(1);
        display.reach(1);
        display.step(u32::from((1..=10).contains(&number)));
        display.press(&[Face(0)]);
        display.finish_trial();
    }
    assert!((0..20).any(|_| !display.step(0)));
    let trials = &display.trials;
    assert_eq!(
        (
            trials[0].status,
            trials[0].dropped_frames,
            trials[0].dropped_elsewhere
        ),
        (Status::Valid, 0, 1)
    );
    assert_eq!(
        (trials[1].status, trials[1].dropped_frames),
        (Status::Disturbed, 1)
    );
    assert_near(trials[1].duration_ms.unwrap(), 25.0 * 1e3 * PERIOD, 0.01);
    assert!(
        trials[1..9]
            .iter()
            .map(|trial| &trial.setup)
            .eq(trials[40..].iter().map(|trial| &trial.setup))
    );
    assert_eq!(
        trials
            .iter()
            .filter(|trial| trial.status == Status::Valid)
            .count(),
        38
    );
}

#[test]
fn a_ramp_records_the_contrast_on_the_screen_and_a_bound_censors() {
    let mut display = Display::new(&template("disc-detection"), 1);
    display.reach(1);
    display.wait(120);
    display.press(&[Space]);
    display.reach(2);
    display.wait(60);
    display.press(&[Face(2)]);
    let (trial, down) = (display.finish_trial(), 0.05 - 2.0 * 0.001625);
    assert_near(trial.responses[0].contrast.unwrap(), down, 1e-12);
    assert!((trial.responses[1].contrast.unwrap() - (0.75 * down + 0.001625)).abs() < 1e-12);
    let censored = display.finish_trial();
    assert_eq!(
        (responses(&censored), censored.outcome),
        (
            vec!["missed"; 2],
            Some(fechner::procedure::Outcome::Censored)
        )
    );
    assert_near(
        censored.start_level.unwrap(),
        1.25 * (1.75 * down + 0.001625) / 2.0,
        1e-12,
    );
}

#[test]
fn a_needed_threshold_is_measured_twice_and_then_the_session_stops() {
    let mut display = Display::new(
        &template("disc-detection").replace("\"measurements\": 12", "\"measurements\": 1"),
        1,
    );
    while display.step(0) {
        if matches!(display.showing, View::Page(_)) {
            display.press(&[Space]);
        }
    }
    assert!(
        (10..=11).contains(&display.trials.len()),
        "{}",
        display.trials.len()
    );
    assert!(
        display
            .engine
            .end
            .unwrap()
            .halted
            .unwrap()
            .contains("needs a threshold")
    );
}

#[test]
fn a_gamepad_alone_rates_on_ten_points_and_a_late_rating_is_missed() {
    let mut display = Display::new(&template("spectrogram-similarity"), 1);
    display.reach(2);
    display.press(&[Left, Left, Left, Right]);
    display.engine.hear(Event::Press(engine::Press {
        seat: 0,
        button: Face(0),
        time: display.time,
        key: String::new(),
    }));
    assert_eq!(responses(&display.finish_trial()), ["9"]);
    assert_eq!(responses(&display.finish_trial()), ["missed"]);
}

#[test]
fn a_choice_can_be_erased_before_it_is_entered() {
    let mut display = Display::new(&template("spectrogram-identification"), 1);
    display.reach(2);
    display.press(&[Character('3'), Erase, Enter, Character('8'), Enter]);
    assert_eq!(responses(&display.finish_trial()), ["8"]);
    display.reach(2);
    display.press(&[Right, Face(1), Face(0), Left, Left, Face(0)]);
    assert_eq!(responses(&display.finish_trial()), ["7"]);
}

#[test]
fn feedback_waits_for_the_last_observer_and_each_keeps_their_own_answer() {
    let mut display = Display::new(&template("demo"), 3);
    display.reach(2);
    display.press_as(2, Character('4'));
    display.press_as(2, Character('1'));
    display.press_as(0, Face(1));
    display.wait(100);
    assert!(matches!(&display.showing, View::Trial(_, moment) if moment.phase == 2));
    display.press_as(1, Character('3'));
    assert_eq!(responses(&display.finish_trial()), ["bs", "sb", "ss"]);
}

#[test]
fn keys_and_pads_go_to_their_seats() {
    let settings = Settings {
        seats: vec![
            Default::default(),
            [("KeyQ".into(), Face(0)), ("pad 9".into(), Left)].into(),
        ],
        ..Settings::default()
    };
    let meaning = |control: &str, pad, seats| {
        Press {
            control: control.into(),
            usual: Some(Space),
            pad,
            time: std::time::Instant::now(),
        }
        .meaning(&settings, seats)
    };
    assert_eq!(
        [meaning("KeyQ", None, 2), meaning("KeyQ", None, 1)],
        [Some((1, Face(0))), Some((0, Space))]
    );
    assert_eq!(
        [meaning("pad 9", Some(1), 2), meaning("pad 9", Some(0), 2)],
        [Some((1, Left)), Some((0, Space))]
    );
}

#[test]
fn unplugging_pauses_and_plugging_in_shows_the_trial_again() {
    let mut display = Display::new(&template("demo"), 1);
    display.reach(1);
    display.engine.hear(Event::Hold(Hold::Unplugged));
    display.wait(50);
    assert!(matches!(display.showing, View::Paused(Hold::Unplugged)));
    display.engine.hear(Event::Replugged);
    display.reach(2);
    display.press(&[Face(3)]);
    let (again, first) = (display.finish_trial(), &display.trials[0]);
    assert_eq!(
        (first.status, again.status, again.number, &again.setup),
        (Status::Interrupted, Status::Valid, 1, &first.setup)
    );
}

#[test]
fn stopping_during_feedback_keeps_the_trial() {
    let mut display = Display::new(&template("disc-identification"), 1);
    display.reach(2);
    display.press(&[Character('2')]);
    display.reach(3);
    display.engine.hear(Event::Hold(Hold::Escape));
    assert!(display.step(0));
    display.engine.hear(Event::Hold(Hold::Escape));
    assert!(!display.step(0) && display.engine.end.is_none());
    assert_eq!(
        (display.trials[0].status, responses(&display.trials[0])),
        (Status::Valid, vec!["bs"])
    );
}

#[test]
fn a_hidden_window_disturbs_the_trial() {
    let mut display = Display::new(&template("disc-identification"), 1);
    display.reach(1);
    display.engine.hear(Event::Hold(Hold::Hidden));
    display.wait(5);
    assert!(
        matches!(display.showing, View::Paused(Hold::Hidden))
            && display.trials[0].status == Status::Disturbed
    );
}

#[test]
fn no_trial_begins_while_the_last_is_not_on_the_disk() {
    let mut display = Display::new(&template("demo"), 1);
    display.disk_works = false;
    display.reach(2);
    display.press(&[Character('1')]);
    display.wait(200);
    display.press(&[Space]);
    display.wait(200);
    assert!(matches!(display.showing, View::Paused(Hold::Disk(_))));
    display.engine.hear(Event::Durable);
    display.press(&[Space]);
    display.reach(1);
    assert_eq!(display.trials.len(), 1);
}

#[test]
fn the_refresh_rate_is_found_in_spite_of_jitter_and_drops() {
    let times: Vec<f64> = (0..60)
        .filter(|frame| ![20, 21, 40].contains(frame))
        .map(|frame| f64::from(frame) / 143.9 + 2e-4 * f64::from(frame % 3))
        .collect();
    let refresh = fechner::rig::devices::Refresh::fit(&times, Clock::Estimate);
    assert_near(refresh.hertz, 143.9, 0.05);
    assert_eq!(refresh.missed, 3);
}

fn with_trial(phases: &str) -> Display {
    let text = format!(
        r#"{{"format": 1, "background": "50 cd/m2", "stimuli": {{"d": {{"layers": [{{"type": "disc", "radius": "1 deg"}}]}}}},
        "sounds": {{"pip": {{"frequency": "900 Hz", "duration": "50 ms"}}}},
        "questions": {{"five": {{"type": "choice", "choices": [1, 2, 3, 4, 5]}}, "two": {{"type": "choice", "choices": [1, 2]}}}},
        "trials": {{"t": [{phases}]}}, "blocks": [{{"name": "b"}}]}}"#
    );
    Display::new(&text, 1)
}

#[test]
fn a_selection_dies_with_its_question() {
    let mut display = with_trial(r#"{"ask": "five", "for": "500 ms"}, {"ask": "two"}"#);
    display.reach(0);
    display.press(&[Left]);
    display.reach(1);
    display.press(&[Enter, Character('2')]);
    assert_eq!(responses(&display.finish_trial()), ["missed", "2"]);
}

#[test]
fn a_stimulus_that_times_out_does_not_wait_for_the_next_tone() {
    let mut display = with_trial(
        r#"{"show": "d", "ask": "two", "for": "200 ms"}, {"play": "pip", "for": "100 ms"}"#,
    );
    display.reach(1);
    assert_near(display.tones[0].1, display.time, 1e-9);
    assert_near(display.finish_trial().duration_ms.unwrap(), 200.0, 0.01);
}

#[test]
fn no_answer_counts_before_the_stimulus() {
    let mut display = with_trial(r#"{"for": "1 s", "listen": true}, {"show": "d", "ask": "two"}"#);
    display.reach(0);
    display.press(&[Character('1')]);
    display.reach(1);
    display.press(&[Character('2')]);
    assert_eq!(responses(&display.finish_trial()), ["2"]);
}
