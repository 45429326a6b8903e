//! The edit of one server: its command line, and the lists that must name what the proxy adds.

use std::time::Duration;

use super::prefix::{self, Prefix};
use crate::Catalog;
use crate::cli::doctor::listing::{self, Target};
use crate::cli::shell;
use crate::client::config::allowing::{self, AddedNames};
use crate::client::config::command_line::{Proxying, replace_prefix};
use crate::client::config::mentions::Mentions;
use crate::client::config::remote::{self, Unreachable};
use crate::client::config::{Document, Entry, EntryError, Launch, Offer, Place, Switches, entries, permissions};
use crate::client::{self, auto_profile};
use crate::mcp::secrets::Secrets;
use crate::proxy::retrieve_tool_name;
use crate::rule_set::RuleSet;

const LISTING_TIMEOUT: Duration = Duration::from_secs(60);

pub struct ServerEdit<'e> {
    pub prefix: &'e Prefix,
    pub place: &'e Place,
    /// The entry as it was read, and its position among the file's.
    pub entry: &'e Entry<'e>,
    pub index: usize,
    pub is_named: bool,
    pub is_undo: bool,
}

#[derive(Default)]
pub struct Done {
    /// The words that `wrap` put in or took out, which a diff may show.
    pub own_words: Vec<String>,
    pub remarks: Vec<String>,
}

/// Why a server is left as it is.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("it runs the proxy through another program")]
    Launcher,
    #[error("{0}. Replace its entry with the command `npx mcp-remote URL`, and wrap that")]
    Unreachable(#[from] Unreachable),
    #[error("it is at a URL, where its client may sign in for it. If it needs only its headers, add `--server {0}`")]
    NotNamed(String),
    #[error("move the arguments in its `command` to `args` first")]
    OneLine,
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error("its layout cannot be edited safely")]
    Layout,
}

impl ServerEdit<'_> {
    pub fn apply(&self, document: &mut Document) -> Result<Done, Obstacle> {
        let (words, mut done) = (self.entry.words(), Done::default());
        let proxying = Proxying::of(words.as_deref().unwrap_or_default(), Some(self.prefix.program()));
        let old: &[&str] = match &proxying {
            Proxying::Command { prefix } => {
                words.as_deref().ok().and_then(|words| words.get(..prefix - 1)).unwrap_or_default()
            }
            Proxying::Url { prefix, .. } => prefix,
            Proxying::None if self.is_undo => return Ok(done),
            Proxying::None => &[],
            Proxying::Other => return Err(Obstacle::Launcher),
        };
        let new = if self.is_undo { Vec::new() } else { self.prefix.words(self.entry.name, old) };
        if let Some(flags) = old.get(2..).filter(|flags| new.get(2..).is_some_and(|new| new != *flags)) {
            done.remarks.push(self.about(&format!("the new flags replace `{}`", flags.join(" "))));
        }
        let before = document.clone();
        self.edit_command_line(document, &proxying, old, &new, &mut done)?;
        self.edit_lists(document, &|| self.own_tools(before.clone(), &proxying), old, &new, &mut done)?;
        done.own_words.extend(old.iter().map(|word| (*word).to_owned()).chain(new));
        Ok(done)
    }

    fn about(&self, text: &str) -> String {
        format!("{}: {}: {text}", self.place.path.display(), self.entry.name)
    }

    fn edit_command_line(
        &self,
        document: &mut Document,
        proxying: &Proxying<'_>,
        old: &[&str],
        new: &[String],
        done: &mut Done,
    ) -> Result<(), Obstacle> {
        let before_command = [new, &["--".to_owned()]].concat();
        let edited = match proxying {
            _ if self.is_undo => self.take_out(document, proxying),
            _ if old == new => Some(()),
            Proxying::Command { prefix } => replace_prefix(document, self.index, *prefix, &before_command),
            Proxying::Url { target, .. } => {
                let target = target.iter().flat_map(|(flag, value)| [(*flag).to_owned(), (*value).to_owned()]);
                remote::set_words(document, &self.entry.keys, &new.iter().cloned().chain(target).collect::<Vec<_>>())
            }
            _ if self.entry.url().is_some() => {
                remote::check(self.entry, self.place.client)?;
                if !self.is_named {
                    return Err(Obstacle::NotNamed(shell::quoted(self.entry.name)));
                }
                remote::wrap(document, self.index, new).map(|target| done.own_words.extend(target))
            }
            _ if self.entry.is_one_line() => return Err(Obstacle::OneLine),
            _ => {
                self.entry.words()?;
                replace_prefix(document, self.index, 0, &before_command)
            }
        };
        edited.ok_or(Obstacle::Layout)
    }

    fn take_out(&self, document: &mut Document, proxying: &Proxying<'_>) -> Option<()> {
        match proxying {
            Proxying::Command { prefix } => replace_prefix(document, self.index, *prefix, &[]),
            Proxying::Url { target, .. } => remote::restore(document, self.index, target, self.place.client),
            Proxying::None | Proxying::Other => Some(()),
        }
    }

    fn edit_lists(
        &self,
        document: &mut Document,
        own_tools: &dyn Fn() -> Option<Vec<String>>,
        old: &[&str],
        new: &[String],
        done: &mut Done,
    ) -> Result<(), Obstacle> {
        let client = self.place.client;
        let old_tool = (!old.is_empty()).then(|| retrieve_tool_name(prefix::name_in(old)));
        let settings = match prefix::settings(new) {
            _ if self.is_undo => None,
            Ok(config) => Some(config.settings),
            // Flags that were written by hand may hold placeholders, and then it is not known what the proxy lists.
            Err(_) => return Ok(()),
        };
        let name = settings.as_ref().and_then(|settings| settings.name.as_deref());
        let limits = settings.as_ref().map(|settings| settings.limits().for_provider(Some(auto_profile(client))));
        let rules = limits.as_ref().map(RuleSet::new).filter(RuleSet::has_name_rule);
        let alias = |tool: &str| client::alias(rules.as_ref()?, client, name, tool, &|_| false);
        let retrieval = settings.as_ref().map(|_| retrieve_tool_name(name));
        let mut added = AddedNames { retrieval, alias: &alias, tools: Some(Vec::new()) };
        let depends_on_names = || {
            Offer::of(document, self.entry, client).depends_on_names()
                || Mentions::new(self.place, self.entry, document).depend_on_names()
        };
        if rules.is_some() && depends_on_names() {
            added.tools = own_tools();
            if added.tools.is_none() {
                let risk = "its tools could not be listed, so a pattern that denies a tool may miss that tool's alias";
                done.remarks.push(self.about(&format!("{risk}; run `wrap` again when it starts")));
            }
        }
        let edits = allowing::update(document, (self.index, client), old_tool.as_deref(), &added);
        for edit in edits.ok_or(Obstacle::Layout)? {
            let is_retrieval =
                [&added.retrieval, &old_tool].into_iter().flatten().any(|tool| edit.name.ends_with(tool));
            let what = if is_retrieval { "the retrieval tool" } else { "the alias" };
            let verb = if edit.is_added { "goes into" } else { "goes out of" };
            done.remarks.push(self.about(&format!("{what} {} {verb} `{}`", edit.name, edit.list)));
            done.own_words.push(edit.name);
        }
        for missing in (!self.is_undo)
            .then(|| Mentions::new(self.place, self.entry, document).missing(&added))
            .into_iter()
            .flatten()
        {
            done.remarks.push(format!("{}: add to `{}` {}", missing.file.display(), missing.keys, missing.addition));
        }
        for missing in permissions::missing(self.place, self.entry, &added) {
            let (file, list, name) = (missing.file.display(), missing.list, missing.name);
            done.remarks.push(format!("{file}: add this line to `permissions.{list}`: \"{name}\""));
        }
        Ok(())
    }

    /// The names of the server's tools, for which it is started without the proxy.
    fn own_tools(&self, mut document: Document, proxying: &Proxying<'_>) -> Option<Vec<String>> {
        self.take_out(&mut document, proxying)?;
        let (entry, mut secrets) = (entries(&document).into_iter().nth(self.index)?, Secrets::default());
        if Switches::new(self.place, &document).is_off(&entry) {
            return None;
        }
        let launch = Launch::of(&entry, self.place, &mut secrets).ok()?;
        let target = Target { launch, client_name: self.place.client.and_then(client::Client::info_name) };
        let listed = listing::list_all(&[target], LISTING_TIMEOUT, &secrets).ok()?.pop()?.ok()?;
        Some(Catalog::parse(entry.name, listed.tools).ok()?.tools().map(|tool| tool.name.to_owned()).collect())
    }
}
