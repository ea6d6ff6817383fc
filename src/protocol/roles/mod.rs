//! Works out the roles from every trial that can occur.
//!
//! Only compiled trials are compared, never the words that gave them. So naming a constant, changing a
//! unit or moving layers behind `like` cannot change a role.

mod followed;
mod groupings;
mod judged;
mod level;
mod row;
mod sides;

use super::plan::Plan;
use super::spec::top::Spec;
use crate::base::diagnostic::{Faults, Place};
use crate::record::roles::{BlockRoles, Roles};

/// Gives a plan its levels and roles. What `stated` says is taken as it is.
pub fn settle(plan: &mut Plan, spec: &Spec, stated: &Roles, faults: &mut Faults) {
    let mut roles = Roles::default();
    for (index, written) in spec.blocks.iter().enumerate() {
        let block = &plan.blocks[index];
        let factor = match stated.blocks.get(&block.name) {
            Some(stated) => stated.level.clone(),
            None => level::factor(block, written.level.as_deref(), &plan.conventions, faults),
        };

        let followed = match stated.blocks.get(&block.name) {
            Some(stated) => stated.followed.clone(),
            None if plan.conventions.level_has_a_question => {
                followed::questions(block, spec, faults)
            }
            None => Default::default(),
        };

        let drawn = level::drawn(block);
        plan.blocks[index].level = factor
            .as_ref()
            .and_then(|factor| faults.keep(level::levels(plan, index, factor)));
        roles.blocks.insert(
            written.name.clone(),
            BlockRoles {
                level: factor,
                drawn,
                followed,
            },
        );
    }

    for (name, phases) in &spec.trials {
        let own = match stated.trials.get(name) {
            Some(stated) if stated.last_watched.max(stated.onset) < phases.len() => {
                Some(stated.clone())
            }
            _ => judged::roles(plan, name, phases, &Place::top("trials").at(name), faults),
        };
        roles.trials.extend(own.map(|own| (name.clone(), own)));
    }

    plan.design.roles = roles;
    plan.design.roles.groupings = groupings::all(plan);
}
