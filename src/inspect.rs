//! Which rules apply to a tool, and which of them it breaks.

use std::borrow::Cow;

use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Severity;
use crate::limits::Limits;
use crate::profile::{COMMON, Profile, Provision};
use crate::rule::{Breach, Mend, Rule, Site, Subject, Terms, Test};
use crate::schema::{Count, Schema, walk};

const DEFAULT_MAX_DEPTH: usize = 10;
const ALWAYS: [&str; 4] = ["root-not-object", "invalid-schema", "unresolved-ref", "duplicate-tool"];

/// A breach, with who minds it.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub rule: &'static str,
    pub severity: Severity,
    pub breach: Breach,
    /// The flags with which `rewrite` mends it.
    pub mend: Option<String>,
    pub profiles: Vec<String>,
    pub provider_error: Option<String>,
}

/// One rule as one profile or flag applies it.
pub(crate) struct Demand<'l> {
    pub rule: &'static Rule,
    pub terms: Cow<'l, Terms>,
    pub profile: Option<(&'l Profile, &'l Provision)>,
    severity: Severity,
}

impl Demand<'_> {
    /// Without a profile, `rewrite` acts on depth and size alone.
    pub fn is_mended(&self) -> bool {
        let is_asked_for =
            self.profile.map_or(self.terms.is_flag, |(profile, _)| profile.0.file.rewritable != Some(false));
        self.severity == Severity::Error && self.rule.mend != Mend::ByHand && is_asked_for
    }

    /// What a rule for single nodes finds in one.
    pub fn in_node(&self, site: Site<'_, '_>) -> Option<Breach> {
        if let Test::Node(inspect) = self.rule.test { inspect(site, &self.terms) } else { None }
    }

    fn in_schema(&self, subject: Subject<'_, '_>) -> Option<Breach> {
        match self.rule.test {
            Test::Schema(inspect) => inspect(subject, &self.terms),
            Test::Catalog(_) => None,
            Test::Node(inspect) => {
                let mut first: Option<Breach> = None;
                let in_data = subject.schema.data_targets.iter().map(|target| (&target.node, target.pointer.as_str()));
                for (start, at) in [(&subject.schema.source, "")].into_iter().chain(in_data) {
                    walk::descend(start, |path, node| {
                        match (
                            inspect(Site { node, is_root: path.is_empty() && at.is_empty() }, &self.terms),
                            &mut first,
                        ) {
                            (Some(breach), Some(first)) => {
                                (first.more, first.is_final) = (first.more + 1, first.is_final && breach.is_final)
                            }
                            (Some(breach), None) => {
                                first = Some(Breach {
                                    pointer: format!("{at}{}{}", walk::pointer_of(path), breach.pointer),
                                    ..breach
                                });
                            }
                            (None, _) => {}
                        }
                    });
                }
                first
            }
        }
    }

    fn flags(&self) -> String {
        let (limit, count) = (self.terms.limit.unwrap_or_default(), self.terms.count.unwrap_or_default());
        match (self.profile, self.rule.mend) {
            (Some((profile, _)), _) => format!("--profile {}", profile.0.argument),
            (None, Mend::Size) => format!("--max-schema-bytes {limit}"),
            (None, _) if count == Count::default() => format!("--max-depth {limit}"),
            (None, _) => format!("--max-depth {limit} --count {}", count.name()),
        }
    }

    /// Adds a breach to `faults`, which keep one entry for each rule and severity.
    fn record(&self, mut breach: Breach, faults: &mut Vec<Fault>) {
        let severity = if breach.is_doubtful { Severity::Warning } else { self.severity };
        let mend = (self.is_mended() && !breach.is_doubtful && !breach.is_final).then(|| self.flags());
        let profile = self.profile.map(|(profile, _)| profile.name().to_owned());
        let provider_error = self.profile.and_then(|(_, provision)| provision.error.clone());
        if let Some(known) = faults.iter_mut().find(|known| known.rule == self.rule.id && known.severity == severity) {
            known.mend = match (known.mend.take(), mend) {
                (Some(known), Some(more)) if known != more => Some(format!("{known} {more}")),
                (known, more) => known.or(more),
            };
            // A rule that holds without a profile holds for all of them.
            if !known.profiles.is_empty() {
                known.profiles.extend(profile.filter(|profile| !known.profiles.contains(profile)));
            }
            return;
        }
        if let Some(effect) = self.profile.and_then(|(_, provision)| provision.effect.as_ref()) {
            breach.message = format!("{}. {effect}", breach.message);
        }
        faults.push(Fault {
            rule: self.rule.id,
            severity,
            breach,
            mend,
            profiles: profile.into_iter().collect(),
            provider_error,
        });
    }
}

fn demands(limits: &Limits) -> impl Iterator<Item = Demand<'_>> {
    let flag = |id: &'static str, limit: Option<usize>| {
        Some((id, Terms { limit: Some(limit?.max(1)), count: Some(limits.count), is_flag: true, ..Terms::default() }))
    };
    let max_depth = limits.max_depth.or(limits.profiles.is_empty().then_some(DEFAULT_MAX_DEPTH));
    let flags = [flag("max-depth", max_depth), flag("max-bytes", limits.max_schema_bytes)].into_iter().flatten();
    let own = ALWAYS.into_iter().map(|id| (id, Terms::default())).chain(flags).filter_map(|(id, terms)| {
        Some(Demand { rule: Rule::find(id)?, terms: Cow::Owned(terms), profile: None, severity: Severity::Error })
    });
    let common = limits.profiles.first().and_then(|_| COMMON.as_ref());
    let provided = limits.profiles.iter().chain(common).flat_map(|profile| {
        profile.provisions().map(move |(rule, terms, provision)| {
            let severity = provision.severity.unwrap_or(Severity::Error);
            Demand { rule, terms: Cow::Borrowed(terms), profile: Some((profile, provision)), severity }
        })
    });
    own.chain(provided).filter_map(|demand| {
        let severity = limits.severities.get(demand.rule.id).copied().unwrap_or(Some(demand.severity))?;
        Some(Demand { severity, ..demand })
    })
}

fn is_exempt(tool: &Tool, rule: &Rule, limits: &Limits) -> bool {
    limits.exemptions.get(&tool.name).is_some_and(|ids| ids.iter().any(|id| id == "*" || id == rule.id))
}

/// All that is asked of one tool.
pub(crate) struct Demands<'l> {
    tool: &'l Tool,
    all: Vec<Demand<'l>>,
}

impl<'l> Demands<'l> {
    pub fn on(tool: &'l Tool, limits: &'l Limits) -> Self {
        Self { tool, all: demands(limits).filter(|demand| !is_exempt(tool, demand.rule, limits)).collect() }
    }

    pub fn faults(&self, schema: &Schema<'_>) -> Vec<Fault> {
        let mut faults = Vec::new();
        for demand in &self.all {
            if let Some(breach) = demand.in_schema(Subject { tool: self.tool, schema }) {
                demand.record(breach, &mut faults);
            }
        }
        faults
    }

    /// The demands that `rewrite` acts on.
    pub fn mended(&self) -> impl Iterator<Item = &Demand<'l>> {
        self.all.iter().filter(|demand| demand.is_mended())
    }

    pub fn is_broken(&self, demand: &Demand<'_>, schema: &Schema<'_>) -> bool {
        demand
            .in_schema(Subject { tool: self.tool, schema })
            .is_some_and(|breach| !breach.is_doubtful && !breach.is_final)
    }
}

/// The faults in names and numbers of tools, each with the index of its tool if it has one.
pub(crate) fn catalog_faults(catalog: &Catalog, limits: &Limits) -> Vec<(Option<usize>, Fault)> {
    let mut by_tool = std::collections::BTreeMap::<Option<usize>, Vec<Fault>>::new();
    for demand in demands(limits) {
        let Test::Catalog(inspect) = demand.rule.test else { continue };
        for (index, breach) in inspect(catalog, &demand.terms) {
            if !index
                .and_then(|index| catalog.tools.get(index))
                .is_some_and(|tool| is_exempt(tool, demand.rule, limits))
            {
                demand.record(breach, by_tool.entry(index).or_default());
            }
        }
    }
    by_tool.into_iter().flat_map(|(index, faults)| faults.into_iter().map(move |fault| (index, fault))).collect()
}
