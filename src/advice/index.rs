//! What a scan read, indexed so that no finding needs a search.

use std::collections::{HashMap, HashSet};

use crate::compare::Inputs;
use crate::model::declared::{Record, Source};
use crate::model::id::ResourceId;
use crate::model::live::LiveResource;
use crate::model::observation::Observation;
use crate::report::{Ownership, Usage};
use crate::resources::{CLUSTER, LOAD_BALANCER, family_of};

pub struct Index<'a> {
    pub live: &'a Observation,
    owners: HashMap<&'a ResourceId, Vec<(&'a Record, &'a Source)>>,
    /// Living clusters, by their node resource group.
    hosts: HashMap<&'a str, &'a LiveResource>,
    orphans: HashSet<&'a ResourceId>,
}

impl<'a> Index<'a> {
    pub fn new(inputs: &'a Inputs, ownership: &'a [Ownership]) -> Self {
        let mut owners: HashMap<_, Vec<_>> = HashMap::new();
        for source in &inputs.sources {
            for record in source.records().iter().filter(|record| record.owns()) {
                owners.entry(&record.id).or_insert_with(|| Vec::with_capacity(1)).push((record, source));
            }
        }
        let clusters = inputs.live.of_type(CLUSTER);
        let hosts =
            clusters.filter_map(|cluster| Some((cluster.cluster()?.node_group.as_ref()?.key(), cluster))).collect();
        let orphans = ownership.iter().filter(|entry| entry.usage == Usage::Orphaned).map(|entry| &entry.resource_id);
        Self { live: &inputs.live, owners, hosts, orphans: orphans.collect() }
    }

    pub fn owners(&self, id: &ResourceId) -> &[(&'a Record, &'a Source)] {
        self.owners.get(id).map_or(&[], Vec::as_slice)
    }

    /// The living cluster whose node resource group this is in.
    pub fn host(&self, id: &ResourceId) -> Option<&'a LiveResource> {
        self.hosts.get(id.group_key()?).copied()
    }

    pub fn is_orphan(&self, id: &ResourceId) -> bool {
        self.orphans.contains(id)
    }

    /// The cluster that may run the load balancer that this is, or is part of.
    pub fn balancer_host(&self, id: &ResourceId) -> Option<&'a LiveResource> {
        let top = id.top_level();
        self.host(id).filter(|_| family_of(&top).is(LOAD_BALANCER) && !self.is_orphan(&top))
    }
}
