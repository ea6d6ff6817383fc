//! Turns a model's intents into timed presses.

use crate::protocol::script::Motion;
use crate::protocol::timeline::Moment;
use crate::protocol::trial::Trial;
use crate::task::button::Button;
use crate::task::given::Given;
use crate::task::mind::Intent;
use std::collections::VecDeque;

/// Seconds from one press to the next.
const BETWEEN_PRESSES: f64 = 0.06;
const MOST_ADJUSTMENTS: f64 = 2000.0;

#[derive(Default)]
pub struct Hands {
    intents: Vec<Intent>,
    /// The question being attended to, and whether its presses are planned.
    attending: Option<usize>,
    has_planned: bool,
    planned: VecDeque<(f64, Button)>,
}

impl Hands {
    pub fn new(intents: Vec<Intent>) -> Self {
        Self {
            intents,
            ..Self::default()
        }
    }

    /// Looks at a frame. A press that it prompts is made at `due`.
    pub fn see(&mut self, trial: &Trial, moment: &Moment, due: f64) {
        let slot = moment.prompt.map(|prompt| prompt.slot);
        if slot != self.attending {
            self.attending = slot;
            self.has_planned = false;
            self.planned.clear();
        }

        if let (Some(slot), false) = (slot, self.has_planned)
            && let Some(presses) = self.presses(trial, moment, slot)
        {
            let times = (0..).map(|index| due + BETWEEN_PRESSES * f64::from(index));
            self.planned.extend(times.zip(presses));
            self.has_planned = true;
        }
    }

    /// `None` while a ramp has yet to pass the threshold.
    fn presses(&self, trial: &Trial, moment: &Moment, slot: usize) -> Option<Vec<Button>> {
        let task = &trial.script.slots[slot].question.task;
        let level = moment.level.unwrap_or(0.0);
        let mut presses = Vec::new();

        match (self.intents[slot], trial.script.phases[moment.phase].motion) {
            (Intent::Give(Given::Choice(choice)), _) if !task.marks_a_moment() => {
                return Some(task.menu().presses_for(choice));
            }
            (Intent::PressAt(threshold), Some(Motion::Ramp { step, .. }))
                if (level < threshold) == (step > 0.0) =>
            {
                return None;
            }
            (Intent::PressAt(target), Some(Motion::Adjust { step, logarithmic })) => {
                let distance = if logarithmic {
                    (target / level).log10()
                } else {
                    target - level
                };
                let arrow = if distance > 0.0 {
                    Button::Right
                } else {
                    Button::Left
                };
                presses =
                    vec![arrow; (distance / step).round().abs().min(MOST_ADJUSTMENTS) as usize];
            }
            _ => {}
        }
        presses.push(Button::Enter);
        Some(presses)
    }

    /// The next press before some time.
    pub fn press_before(&mut self, time: f64) -> Option<(f64, Button)> {
        self.planned.pop_front_if(|(at, _)| *at < time)
    }
}
