use std::collections::HashSet;

use super::Fault;
use crate::catalog::Catalog;

pub(super) fn inspect(catalog: &Catalog) -> Vec<(usize, Fault)> {
    let mut seen = HashSet::new();
    let repeats = catalog.tools.iter().enumerate().filter(|(_, tool)| !seen.insert(tool.name.as_str()));
    repeats.map(|(index, _)| (index, Fault::new("duplicate-tool", "", "an earlier tool has the same name"))).collect()
}
