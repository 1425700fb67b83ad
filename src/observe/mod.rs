//! Step two of a scan: see what exists, by asking ARM or by reading files.

mod arm;
mod files;
mod graph;
mod roles;
pub mod services;
mod snapshot;
mod wanted;
mod windows;

use serde_json::Value;

pub use arm::Observer;
pub use files::from_files;
pub use snapshot::Snapshot;
pub use wanted::{Wanted, members};

use crate::model::id::ResourceId;
use crate::model::json::ArmBody;
use crate::model::live::LiveResource;
use crate::model::observation::Observation;
use crate::model::roles::{ASSIGNMENT_TYPE, Assignment, DEFINITION_TYPE, Definition};

/// One ARM body, cut down to what is used.
enum Item {
    /// A resource, and then its children.
    Resources(Vec<LiveResource>),
    Assignment(Assignment),
    Definition(ResourceId, Definition),
}

impl Item {
    /// `None` for a body without an id.
    fn read(body: &Value) -> Option<(ResourceId, Self)> {
        let id = body.id_at("id")?;
        Some((id.clone(), Self::new(id, body)))
    }

    fn new(id: ResourceId, body: &Value) -> Self {
        match id.arm_type().as_str() {
            ASSIGNMENT_TYPE => Assignment::read(body).map_or(Self::Resources(Vec::new()), Self::Assignment),
            DEFINITION_TYPE => Self::Definition(id, Definition::read(body)),
            _ => Self::Resources(LiveResource::read(id, body)),
        }
    }

    fn add_to(self, observation: &mut Observation) {
        match self {
            Self::Resources(resources) => resources.into_iter().for_each(|resource| observation.add(resource)),
            Self::Assignment(assignment) => observation.roles.add_assignment(assignment),
            Self::Definition(id, definition) => observation.roles.add_definition(&id, definition),
        }
    }
}
