//! Blocks, with their conditions crossed and each trial that they can draw.

use super::context::{Compiler, named};
use super::derived;
use super::rows::{MOST_CONDITIONS, cross, labels, pairs, too_many};
use super::script::{self, Template};
use crate::base::diagnostic::{Fault, Faults, Place};
use crate::expr::scope::{Reads, Scope};
use crate::expr::written::reference;
use crate::protocol::block::{Block, Condition, Draw, Variant};
use crate::protocol::procedure::ProcedurePlan;
use crate::protocol::script::LEVEL;
use crate::protocol::spec::block::BlockSpec;
use crate::record::value::Factors;
use itertools::{Itertools, iproduct};
use std::collections::BTreeSet;
use std::sync::Arc;

/// In one block.
const MOST_TRIALS: usize = 1_000_000;
/// After so many faults, a block's other conditions would only repeat them.
const ENOUGH_FAULTS: usize = 40;

pub fn compile(compiler: &mut Compiler) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut room = MOST_CONDITIONS;
    for (index, written) in compiler.protocol.spec.blocks.iter().enumerate() {
        let mut block = empty(written, Place::top("blocks").at(index));
        let (filled, reads) = compiler.scope.ground.watch(|| {
            Builder {
                compiler,
                written,
                earlier: &blocks,
                block: &mut block,
                random: Vec::new(),
                room: &mut room,
            }
            .fill()
        });
        compiler.faults.keep(filled);
        block.reads = reads;
        blocks.push(block);
    }
    blocks
}

fn empty(written: &BlockSpec, place: Place) -> Block {
    Block {
        name: written.name.clone(),
        place,
        instructions: None,
        shows_sheet: written.sheet,
        is_practice: written.practice,
        is_counterbalanced: written.counterbalanced,
        order: written.order,
        repeats: written.repeats.unwrap_or(1),
        trials: 0,
        times: written.times,
        until: written.until,
        break_every: written.break_every,
        rows: 1,
        has_pairs: written.pairs.is_some(),
        conditions: Vec::new(),
        level: None,
        reads: Reads::default(),
        answers: BTreeSet::new(),
    }
}

/// Whether a block's keys give it one length, and a finite one.
fn check_length(written: &BlockSpec, place: &Place) -> Result<(), Fault> {
    const SET_BY_PROCEDURE: &str = "the procedure sets this block's length";
    let refuse = |key: &str, cause: &str, remedy: &str| Err(place.at(key).fault(cause, remedy));

    if written.trials.is_some() && written.repeats.is_some() {
        let cause = "`trials` and `repeats` both set the length";
        return refuse("trials", cause, "keep one of them");
    }
    if let Some(procedure) = &written.procedure {
        if written.trials.is_some() {
            let remedy = "remove it, and set the length in the procedure";
            return refuse("trials", SET_BY_PROCEDURE, remedy);
        }
        if written.repeats.is_some() && reference(procedure.text()).is_none() {
            let remedy = "remove it; `times` runs the block again";
            return refuse("repeats", SET_BY_PROCEDURE, remedy);
        }
    }

    if written.until.is_some() && written.times.is_none() {
        let remedy = "add the most runs allowed, such as \"times\": 5";
        return refuse("until", "this block could repeat for ever", remedy);
    }
    Ok(())
}

/// One trial's factors, with their references followed.
struct Resolved {
    recorded: Factors,
    /// One that stands for another stays a reference here, so that what uses it is known to use that other.
    compiled: Factors,
    aliases: Vec<(String, usize)>,
}

struct Builder<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    written: &'c BlockSpec,
    earlier: &'c [Block],
    block: &'c mut Block,
    random: Vec<Factors>,
    room: &'c mut usize,
}

impl Builder<'_, '_> {
    fn fill(mut self) -> Result<(), Fault> {
        let place = self.block.place.clone();
        self.check_names()?;
        check_length(self.written, &place)?;

        self.random = cross(&self.written.random, *self.room, &place.at("random"))?;
        self.block.rows = self.random.len();

        let pairs = self
            .written
            .pairs
            .as_deref()
            .map_or(vec![Factors::new()], pairs);
        let room = *self.room / self.random.len() / pairs.len().max(1);
        let rows = cross(&self.written.conditions, room, &place.at("conditions"))?;
        let rows = iproduct!(&rows, &pairs)
            .map(|(row, pair)| row.clone().into_iter().chain(pair.clone()).collect());
        let rows: Vec<Factors> = rows.collect();
        *self.room -= rows.len() * self.random.len();

        for row in &rows {
            let condition = self.condition(row)?;
            self.block.conditions.push(condition);
            if self.compiler.faults.len() > ENOUGH_FAULTS {
                break;
            }
        }
        self.label(&rows);
        self.block.instructions = self.instructions()?;
        self.count_trials()
    }

    fn check_names(&self) -> Result<(), Fault> {
        let place = &self.block.place;
        if self
            .earlier
            .iter()
            .any(|other| other.name == self.written.name)
        {
            return Err(place.at("name").fault(
                "another block has this name",
                "rename one, or run one block several `times`",
            ));
        }
        if self.written.sheet && self.compiler.protocol.spec.sheet.is_none() {
            return Err(place.at("sheet").fault(
                "the protocol has no sheet",
                "add \"sheet\": {\"stimuli\": [...]} at the top level",
            ));
        }
        Ok(())
    }

    /// A condition's factors with their references followed. Those that lead to a drawn factor or to a
    /// variable wait for it.
    fn settled(&self, written: &Factors) -> Factors {
        let scope = self.compiler.scope.varying(written, &[]);
        let mut settled = written.clone();
        if scope.ground.conventions.values_as_used {
            for (name, value) in &mut settled {
                if let Ok(known) = scope.settled(name, &self.block.place) {
                    *value = known;
                }
            }
        }
        settled
    }

    fn condition(&mut self, row: &Factors) -> Result<Condition, Fault> {
        let place = self.block.place.clone();
        if let Some(twice) = self
            .random
            .iter()
            .flat_map(Factors::keys)
            .find(|name| row.contains_key(*name))
        {
            let cause = format!("`{twice}` is set both here and in `conditions`");
            return Err(place.at("random").fault(cause, "keep it in one of them"));
        }

        let factors = self.settled(row);
        let scope = self.compiler.scope.varying(&factors, &[]);
        let template = self.template(&scope)?;
        let procedure = self.procedure(&scope, row)?;

        let mut derivations = Vec::new();
        for (name, written) in derived::written(&self.compiler.protocol.spec) {
            let is_level = procedure
                .as_ref()
                .is_some_and(|procedure| procedure.level.name == *name);
            let is_drawn = scope.ground.conventions.values_as_used && self.is_drawn(name);
            if !factors.contains_key(name) && !is_level && !is_drawn {
                derivations.extend(derived::derivation(
                    name,
                    written,
                    &factors,
                    &scope,
                    self.earlier,
                )?);
            }
        }

        let level = procedure.iter().map(|procedure| procedure.level.clone());
        let mut condition = Condition {
            template,
            variables: level
                .chain(derivations.iter().map(|derived| derived.variable.clone()))
                .collect(),
            factors,
            label: Factors::new(),
            written_label: Factors::new(),
            procedure,
            derived: derivations,
            variants: Vec::new(),
        };
        condition.variants = self.variants(&condition)?;
        Ok(condition)
    }

    fn is_drawn(&self, name: &str) -> bool {
        self.random.iter().any(|row| row.contains_key(name))
    }

    fn template(&self, scope: &Scope) -> Result<String, Fault> {
        let trials = &self.compiler.protocol.spec.trials;
        let place = self.block.place.at("trial");
        match (&self.written.trial, trials.keys().exactly_one()) {
            (Some(written), _) => {
                let name = scope.name(written, &place)?;
                named(trials, "trial", &name, &place)?;
                Ok(name)
            }
            (None, Ok(only)) => Ok(only.clone()),
            (None, Err(_)) => {
                let remedy = format!(
                    "define it under `trials`, and name it here: {}",
                    trials.keys().join(", ")
                );
                Err(place.fault("`trial` is missing", remedy))
            }
        }
    }

    fn procedure(&self, scope: &Scope, row: &Factors) -> Result<Option<Arc<ProcedurePlan>>, Fault> {
        let Some(written) = &self.written.procedure else {
            return Ok(None);
        };
        let place = self.block.place.at("procedure");
        let name = scope.name(written, &place)?;
        let procedures = self.compiler.procedures;
        if name == "none" && !procedures.contains_key("none") {
            return Ok(None);
        }

        let procedure = named(procedures, "procedure", &name, &place)?.1.clone()?;
        let level = &procedure.level.name;
        if row.contains_key(level) || self.is_drawn(level) {
            let cause = format!("`{level}` is set both by this procedure and by the block's rows");
            return Err(place.fault(cause, "remove it from the rows"));
        }
        Ok(Some(procedure))
    }

    /// Where a staircase's level names a stimulus, a file or a letter, each level is a variant of its own.
    fn variants(&mut self, condition: &Condition) -> Result<Vec<Variant>, Fault> {
        let ground = self.compiler.scope.ground;
        let ((mut variants, mut faults), reads) =
            ground.watch(|| self.variants_at(condition, &[None]));

        if let Some(procedure) = &condition.procedure
            && let Some(levels) = &procedure.levels
            && !faults.is_empty()
            && reads.names.contains(&procedure.level.name)
        {
            let added = (levels.len() - 1) * self.random.len();
            *self.room = self
                .room
                .checked_sub(added)
                .ok_or_else(|| too_many(&self.block.place))?;
            let levels = levels
                .iter()
                .copied()
                .sorted_by(f64::total_cmp)
                .map(Some)
                .collect_vec();
            (variants, faults) = self.variants_at(condition, &levels);
        }
        self.compiler.faults.append(faults);
        Ok(variants)
    }

    fn variants_at(
        &mut self,
        condition: &Condition,
        levels: &[Option<f64>],
    ) -> (Vec<Variant>, Faults) {
        let sides: &[bool] = if self.block.has_pairs {
            &[false, true]
        } else {
            &[false]
        };
        let mut variants = Vec::new();
        let mut faults = Faults::default();
        for (row, &is_swapped, &named_level) in iproduct!(0..self.random.len(), sides, levels) {
            match self.variant(
                condition,
                Draw {
                    row,
                    is_swapped,
                    named_level,
                },
            ) {
                Ok(variant) => variants.push(variant),
                Err(own) => faults.append(own),
            }
        }
        (variants, faults)
    }

    fn variant(&mut self, condition: &Condition, draw: Draw) -> Result<Variant, Faults> {
        let mut factors = condition.factors.clone();
        factors.extend(self.random[draw.row].clone());
        if draw.is_swapped
            && let [Some(left), Some(right)] = factors.get_disjoint_mut(["left", "right"])
        {
            std::mem::swap(left, right);
        }
        let Resolved {
            recorded,
            compiled,
            aliases,
        } = self.resolve(&factors, condition)?;

        let mut named_level = Factors::new();
        if let (Some(procedure), Some(value)) = (&condition.procedure, draw.named_level) {
            named_level.insert(
                procedure.level.name.clone(),
                procedure.level.quantity(value).into(),
            );
        }
        let outer = *self.compiler.scope;
        let trial = outer.varying(&compiled, &condition.variables);
        let template = Template {
            phases: &self.compiler.protocol.spec.trials[&condition.template],
            place: &Place::top("trials").at(&condition.template),
            scope: &trial.varying(&named_level, &[]),
            variables: &condition.variables,
            procedure: condition.procedure.as_deref(),
        };
        let script = script::compile(self.compiler, template, &mut self.block.answers)?;

        if script.moves_level()
            && let Some((alias, _)) = aliases.iter().find(|&&(_, index)| index == LEVEL)
        {
            let level = &condition.variables[LEVEL].name;
            let cause = format!("`{alias}` stands for a level that changes within the trial");
            return Err(self
                .block
                .place
                .fault(cause, format!("use \"${level}\" itself"))
                .into());
        }
        Ok(Variant {
            draw,
            factors: recorded,
            aliases,
            script: script.into(),
        })
    }

    fn resolve(&self, written: &Factors, condition: &Condition) -> Result<Resolved, Fault> {
        let scope = self.compiler.scope.varying(written, &condition.variables);
        let mut resolved = Resolved {
            recorded: written.clone(),
            compiled: written.clone(),
            aliases: Vec::new(),
        };
        if !scope.ground.conventions.values_as_used {
            return Ok(resolved);
        }

        for (name, _) in written
            .iter()
            .filter(|(_, value)| value.text().contains('$'))
        {
            let aliased = scope.aliased(name);
            if let Some(index) = condition
                .variables
                .iter()
                .position(|variable| aliased == Some(&variable.name))
            {
                resolved.aliases.push((name.clone(), index));
                continue;
            }

            let key = if condition.factors.contains_key(name) {
                "conditions"
            } else {
                "random"
            };
            resolved.recorded[name] = scope.settled(name, &self.block.place.at(key))?;
            if aliased.is_none() {
                resolved.compiled[name] = resolved.recorded[name].clone();
            }
        }
        Ok(resolved)
    }

    fn label(&mut self, rows: &[Factors]) {
        let conditions = &mut self.block.conditions;
        let recorded = labels(
            &conditions
                .iter()
                .map(|condition| &condition.factors)
                .collect_vec(),
        );
        let written = labels(&rows.iter().collect_vec());
        for ((condition, label), written_label) in conditions.iter_mut().zip(recorded).zip(written)
        {
            condition.label = label;
            condition.written_label = written_label;
        }
    }

    /// They can use the factors that all of the block's conditions share.
    fn instructions(&self) -> Result<Option<String>, Fault> {
        let outer = self.compiler.scope;
        let Some(first) = self
            .block
            .conditions
            .first()
            .filter(|_| !self.written.instructions.is_empty())
        else {
            return Ok(None);
        };
        let text = self.written.instructions.join("\n\n");
        if !outer.ground.conventions.values_in_text {
            return Ok(Some(text));
        }

        let mut shared = first.factors.clone();
        shared.retain(|name, _| !first.label.contains_key(name));
        let filled = outer
            .varying(&shared, &[])
            .name(&text.as_str().into(), &self.block.place.at("instructions"));
        filled.map(Some).map_err(|fault| Fault {
            remedy: "instructions can use only values that hold throughout their block".into(),
            ..fault
        })
    }

    fn count_trials(&mut self) -> Result<(), Fault> {
        let each = |condition: &Condition| match &condition.procedure {
            Some(procedure) => procedure.trials.unwrap_or(1) as usize,
            None => self.block.repeats as usize,
        };
        self.block.trials = match self.written.trials {
            Some(trials) => trials as usize,
            None => self.block.conditions.iter().map(each).sum(),
        };

        if self.block.trials > MOST_TRIALS {
            self.block.conditions.clear();
            return Err(self.block.place.fault(
                format!("this block has over {MOST_TRIALS} trials"),
                "make it shorter",
            ));
        }
        Ok(())
    }
}
