//! What becomes of a page of `tools/list`. Each tool is an [`Entry`], and is judged by itself.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::journal::Event;
use super::non_finite;
use super::peer::Peer;
use super::session::Session;
use super::tools::{Audience, Listed, is_map};
use crate::calls::CallMode;
use crate::cap::NOTICE_KEY;
use crate::json::{Json, splice};
use crate::mcp::message::Fields;
use crate::rewrite::{Presentation, RewriteOptions};
use crate::rule_set::RuleSet;
use crate::served::{Served, serve};
use crate::widen::{output_for_cuts, widen_output};
use crate::{Catalog, InputError, Limits, Profile, Rule, Unfixed, client, rule};

/// The words of the warning about a tool that is not listed, by which `doctor` finds it.
pub(crate) const LEFT_OUT: &str = "is left out, since";

/// A list in which no tool has a schema is no catalog, so a tool that is tried alone gets this one beside it.
const SOUND_TOOL: &str = r#"{"name":"sound","inputSchema":{"type":"object"}}"#;

/// One tool of a page.
struct Entry<'t> {
    /// The server's name for it.
    name: String,
    alias: Option<String>,
    /// Its JSON as the client is to get it, or `None` once it is left out.
    text: Option<Cow<'t, str>>,
    /// Whether numbers stand in `text` for `NaN` or `Infinity`.
    has_stand_ins: bool,
    /// Whether it is the tool that the proxy adds.
    is_own: bool,
}

impl Session {
    /// The `result` of a page as the client gets it, or `None` if it is no list of tools.
    pub(super) fn page(&self, result: &str, is_first: bool, peer: Peer) -> Option<String> {
        let page = Fields::of_object(result)?;
        let (span, served) = (page.span_of("tools")?, page.list("tools")?);
        let cursor = page.string("nextCursor");
        self.issued_empty_cursor.fetch_or(cursor.as_deref() == Some(""), Ordering::Relaxed);
        let mut limits = self.options.limits_for(peer).into_owned();
        limits.any_output = peer.is_stateless;

        let mut entries = self.entries(&served, &limits, is_first, is_first && cursor.is_none());
        self.give_aliases(&mut entries, &mut limits, peer);
        entries.iter_mut().for_each(|entry| self.open_output_schema(entry, peer));
        // The globs have been applied to the server's names, and an alias need not match them.
        (limits.only, limits.hide) = Default::default();
        if let Some((catalog, mut readable)) = self.readable(&mut entries) {
            self.rewrite_entries(&catalog, &mut readable, &limits);
        }
        self.tools.note_page(is_first, cursor.is_none());

        let restored = |Entry { text, has_stand_ins, .. }| {
            text.map(|text: Cow<'_, str>| if has_stand_ins { non_finite::restore(&text) } else { text.into_owned() })
        };
        let texts: Vec<String> = entries.into_iter().filter_map(restored).collect();
        let is_same = texts.iter().map(String::as_str).eq(served.iter().map(Fields::text));
        Some(if is_same { result.to_owned() } else { splice(result, &[(span, format!("[{}]", texts.join(",")))]) })
    }

    /// The tools that are not hidden, and on the first page the proxy's own.
    fn entries<'t>(&self, served: &[Fields<'t>], limits: &Limits, is_first: bool, is_whole: bool) -> Vec<Entry<'t>> {
        let own_name = &self.cappers.retrieve_name;
        let names: Vec<String> = served.iter().map(|tool| tool.string("name").unwrap_or_default()).collect();
        if is_whole {
            limits.idle_globs_among(&names).for_each(|glob| self.warn(&format!("`{glob}` matches no tool")));
        }
        let is_ours = |name: &String| self.cappers.default.is_some() && name == own_name;
        self.is_chained.fetch_or(names.iter().any(is_ours), Ordering::Relaxed);

        let entry = |(tool, name): (&Fields<'t>, String)| {
            let replaced = non_finite::replace(tool.text());
            if replaced.is_some() {
                self.warn(&format!(
                    "`{name}` holds NaN or Infinity, which JSON does not allow; its calls are not checked"
                ));
            }
            let has_stand_ins = replaced.is_some();
            Entry {
                name,
                alias: None,
                text: Some(replaced.map_or(tool.text().into(), Cow::Owned)),
                has_stand_ins,
                is_own: false,
            }
        };
        let kept = served.iter().zip(names).filter(|(_, name)| !is_ours(name) && !limits.hides(name));
        let mut entries: Vec<_> = kept.map(entry).collect();
        match self.own_tool().filter(|_| is_first) {
            Some(_) if RuleSet::new(limits).refuses_count(entries.len() + 1) => {
                self.warn(&format!("{own_name} is not listed, since the provider takes no more tools"));
            }
            Some(text) => {
                entries.push(Entry {
                    name: own_name.clone(),
                    alias: None,
                    text: Some(text.into()),
                    has_stand_ins: false,
                    is_own: true,
                });
            }
            None => {}
        }
        entries
    }

    /// Renames the tools whose names a provider refuses. An alias inherits its tool's exemptions in `limits`.
    fn give_aliases(&self, entries: &mut [Entry<'_>], limits: &mut Limits, peer: Peer) {
        let (rules, server) = (RuleSet::new(limits), self.options.name.as_deref());
        if !rules.has_name_rule() {
            return;
        }
        let mut taken: HashSet<String> = entries.iter().map(|entry| entry.name.clone()).collect();
        let (mut exemptions, mut sent_names) = (Vec::new(), HashMap::new());
        for entry in entries {
            entry.alias = client::alias(&rules, peer.client, server, &entry.name, &|alias| taken.contains(alias));
            let Some(alias) = entry.alias.clone() else {
                let sent = peer.client.map_or(Some(entry.name.clone()), |client| client.sent_name(server, &entry.name));
                let Some(sent) = sent else { continue };
                let cause = format!(
                    "a provider refuses its name as `{sent:.200}`, and no alias fits; rename the server in the client"
                );
                if is_surely_refused(limits, &entry.name, &sent) {
                    self.leave_out(entry, &cause);
                } else if rules.refuses_name(&entry.name, &sent) {
                    self.warn(&format!("`{}`: {cause}", entry.name));
                } else if let Some(other) =
                    sent_names.insert(sent, entry.name.clone()).filter(|other| *other != entry.name)
                {
                    // An alias that depended on the other tools would escape the client's rules for this one.
                    self.warn(&format!(
                        "the client gives `{other}` and `{}` the same name; `--hide` one of them",
                        entry.name
                    ));
                }
                continue;
            };
            (self.journal.note)(&format!(
                "`{}` is listed as `{alias}`, since the provider refuses its name",
                entry.name
            ));
            entry.replace("name", |_| Some(Json::string(&alias).compact()));
            let ids = Rule::all().iter().map(|rule| rule.id).filter(|id| limits.exempts(&entry.name, id));
            exemptions.push((alias.clone(), ids.map(str::to_owned).collect()));
            taken.insert(alias);
        }
        limits.exemptions.extend(exemptions);
        // Names have been judged as the client sends them, which the rule alone cannot know.
        limits.severities.insert(rule::TOOL_NAME.id.to_owned(), None);
    }

    /// Gives a tool whose data may be cut an output schema that its capped results satisfy.
    fn open_output_schema(&self, entry: &mut Entry<'_>, peer: Peer) {
        if self.cappers.of(&entry.name).is_some() {
            entry.replace("outputSchema", |tool| {
                let is_for_model = Audience::of(tool.json("_meta").as_ref(), peer.shows_apps) == Audience::Model;
                let schema = tool.json("outputSchema").filter(|schema| schema.is_object() && is_for_model)?;
                // A model that sees only the data would take a map that was cut for the whole.
                match is_map(&schema) && peer.client.is_some_and(client::Client::shows_data_alone) {
                    true => Some(widen_output(schema, NOTICE_KEY)),
                    false => output_for_cuts(schema, NOTICE_KEY),
                }
            });
        }
    }

    /// The entries that can be read, and their catalog. The others stay listed as they are.
    fn readable<'e, 't>(&self, entries: &'e mut [Entry<'t>]) -> Option<(Catalog, Vec<&'e mut Entry<'t>>)> {
        let mut readable: Vec<_> = entries.iter_mut().filter(|entry| entry.text.is_some()).collect();
        if let Ok(catalog) = catalog_of(readable.iter().filter_map(|entry| entry.text.as_deref())) {
            return Some((catalog, readable));
        }
        readable.retain(|entry| {
            let Err(error) = catalog_of(entry.text.as_deref().into_iter().chain([SOUND_TOOL])) else { return true };
            self.warn(&format!("`{}` cannot be read, so it is listed as it is: {}", entry.name, error.cause));
            let output_schema = entry.member("outputSchema").map(Arc::from);
            self.tools.remember(Listed { output_schema, ..entry.listed() });
            false
        });
        Some((catalog_of(readable.iter().filter_map(|entry| entry.text.as_deref())).ok()?, readable))
    }

    fn rewrite_entries(&self, original: &Catalog, entries: &mut [&mut Entry<'_>], limits: &Limits) {
        let own = entries.iter().find(|entry| entry.is_own);
        let own_tool = own.map(|entry| entry.alias.clone().unwrap_or_else(|| entry.name.clone()));
        let served = serve(original, limits, &RewriteOptions { own_tool, ..self.options.rewrite.clone() });
        let texts = Fields::of_object(served.catalog.text()).and_then(|page| page.list("tools")).unwrap_or_default();
        for (index, (entry, text)) in entries.iter_mut().zip(&texts).enumerate() {
            self.remember(entry, index, original, &served);
            entry.text = Some(text.text().to_owned().into());
        }
        for (index, error) in RuleSet::new(limits).refused_tools(&served.catalog) {
            if let Some(entry) = entries.get_mut(index) {
                self.leave_out(entry, &format!("{} would fail every request: {}", error.rule, error.message()));
            }
        }
        self.report(entries, &served);
    }

    fn leave_out(&self, entry: &mut Entry<'_>, cause: &str) {
        self.warn(&format!("`{}` {LEFT_OUT} {cause}", entry.name));
        entry.text = None;
    }

    fn remember(&self, entry: &Entry<'_>, index: usize, original: &Catalog, served: &Served) {
        let Some((old, new)) = original.tools.get(index).zip(served.catalog.tools.get(index)) else { return };
        let text_at = |catalog: &Catalog, span: Option<&Range<usize>>| catalog.text().get(span?.clone()).map(Arc::from);
        let strict = served.strict.get(index).cloned().flatten();
        let is_rewritten =
            served.rewritten.tools.get(index).is_some_and(|tool| tool.presentation != Presentation::Unchanged);
        let is_simplified = strict.is_some() || is_rewritten;
        let needs_input = is_simplified || self.options.calls != CallMode::Pass;
        let description =
            original.description_of(old).filter(|text| Some(text) != served.catalog.description_of(new).as_ref());
        self.tools.remember(Listed {
            is_simplified,
            is_checkable: !entry.has_stand_ins,
            input_schema: text_at(original, old.schema_span.as_ref().filter(|_| needs_input)),
            description: description.as_ref().and_then(Json::as_str).map(str::to_owned),
            output_schema: text_at(&served.catalog, new.output_schema.as_ref().map(|output| &output.value)),
            strict,
            ..entry.listed()
        });
    }

    /// Logs the rewrites, and warns of the errors that are left in the tools that stay.
    fn report(&self, entries: &[&mut Entry<'_>], Served { rewritten, strict, .. }: &Served) {
        let count = entries.iter().filter(|entry| !entry.is_own).count();
        let staying = || entries.iter().zip(&rewritten.tools).filter(|(entry, _)| entry.text.is_some());
        let (mut changed, mut rules) = (0, BTreeSet::new());
        for (entry, tool) in staying().filter(|(entry, tool)| {
            !entry.is_own && (entry.alias.is_some() || tool.presentation != Presentation::Unchanged)
        }) {
            let fixed = tool.fixed.iter().copied().chain(entry.alias.as_ref().map(|_| rule::TOOL_NAME.id));
            changed += 1;
            rules.extend(fixed.clone());
            let (before, after) = (tool.before.bytes as u64, tool.after.bytes as u64);
            let rules = fixed.map(str::to_owned).collect();
            self.journal.record(Event::Rewrite { tool: entry.name.clone(), before, after, rules });
        }
        if !strict.is_empty() {
            (self.journal.note)(&format!("translated {count} tools for strict mode"));
        } else if changed > 0 {
            (self.journal.note)(&format!(
                "rewrote {changed} of {count} tools, for {}",
                Vec::from_iter(rules).join(", ")
            ));
        }

        for (Entry { name, .. }, tool) in staying() {
            tool.warning.iter().for_each(|warning| self.warn(&format!("`{name}`: {warning}")));
            for Unfixed { rule, message, .. } in &tool.errors {
                self.warn(&format!(
                    "`{name}`: {rule} is left: {message}. That can fail every request; `--hide {name}` saves the other tools"
                ));
            }
        }
        rewritten.errors.iter().for_each(|error| self.warn(&format!("{}: {}", error.rule, error.message)));
    }
}

impl Entry<'_> {
    fn member(&self, key: &str) -> Option<&str> {
        Fields::of_object(self.text.as_deref()?)?.raw(key)
    }

    /// Replaces the value of a member with the JSON that `new` makes from the tool, if it makes any.
    fn replace(&mut self, key: &str, new: impl FnOnce(&Fields<'_>) -> Option<String>) {
        let replaced = self.text.as_deref().and_then(|text| {
            let tool = Fields::of_object(text)?;
            Some(splice(text, &[(tool.span_of(key)?, new(&tool)?)]))
        });
        if let Some(text) = replaced {
            self.text = Some(text.into());
        }
    }

    /// What is known of the tool without reading its schemas.
    fn listed(&self) -> Listed {
        let meta = self.member("_meta").map(str::to_owned);
        Listed { name: self.name.clone(), alias: self.alias.clone(), meta, ..Listed::default() }
    }
}

/// Whether the provider refuses the name `sent`. Where the provider is a guess, all the candidates must.
fn is_surely_refused(limits: &Limits, tool: &str, sent: &str) -> bool {
    let refuses = |profile: &Profile| {
        RuleSet::new(&Limits { profiles: vec![profile.clone()], ..limits.clone() }).refuses_name(tool, sent)
    };
    RuleSet::new(limits).refuses_name(tool, sent)
        && limits.profiles.iter().any(|named| match named.is_guess() {
            true => named.providers().all(refuses),
            false => refuses(named),
        })
}

/// A catalog that has exactly these tools.
fn catalog_of<'t>(tools: impl Iterator<Item = &'t str>) -> Result<Catalog, InputError> {
    let texts: Vec<&str> = tools.collect();
    let catalog = Catalog::parse("tools/list", format!(r#"{{"tools":[{}]}}"#, texts.join(",")))?;
    let is_whole = catalog.tools.len() == texts.len();
    is_whole.then_some(catalog).ok_or_else(|| InputError::new("tools/list", "it is no tool"))
}
