//! `schemacap wrap`.

mod diff;
mod edit;
mod prefix;

use std::collections::BTreeSet;
use std::path::PathBuf;

use self::prefix::{Prefix, Wrapping};
use super::clients::document::{Document, Node};
use super::clients::places::{self, Place};
use super::clients::{self, Entry};
use super::{Failure, Outcome, Status, files, output, shell};
use crate::names;

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration files of clients [default: the user's own, in the clients' usual places]
    #[arg(value_name = "CONFIG")]
    files: Vec<PathBuf>,
    /// Change only this server; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Show the change with its secrets masked, write nothing, and exit 1 if there is one
    #[arg(long)]
    diff: bool,
    /// Take the proxy out again
    #[arg(long, conflicts_with = "flags")]
    undo: bool,
    /// Flags for `schemacap proxy`, after `--`
    #[arg(last = true, value_name = "PROXY FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let prefix = Prefix::new(&arguments.flags)?;
    let (mut status, mut documents) = (Status::Fine, Vec::new());
    for place in places::find(&arguments.files) {
        if place.is_of_project {
            output::say(
                "note",
                &format!("{}: others may share a project's file, so name it to change it", place.path.display()),
            );
            continue;
        }
        match read(&place) {
            Ok(document) => documents.push((place.path, document)),
            Err(failure) => status = failure.report(),
        }
    }
    let known: BTreeSet<&str> =
        documents.iter().flat_map(|(_, document)| clients::entries(document)).map(|entry| entry.name).collect();
    if known.is_empty() && status == Status::Fine {
        return Err(Failure("found no server; name a client's configuration file".into()));
    } else if known.is_empty() {
        return Ok(status);
    }
    // A mistyped name stops everything before any file changes.
    let listed: Vec<&str> = known.iter().copied().collect();
    let find =
        |name: &String| known.get(name.as_str()).map_or_else(|| names::find("server", name, &listed), |name| Ok(*name));
    let chosen = arguments.server.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    for (path, document) in &documents {
        let job = Job { arguments, prefix: &prefix, chosen: &chosen, path };
        status = status.max(job.run(document).unwrap_or_else(Failure::report));
    }
    Ok(status)
}

fn read(place: &Place) -> Outcome<Document> {
    let document = Document::read(&place.path)?;
    if place.client.is_none() && clients::entries(&document).is_empty() {
        return Err(Failure::at(place.path.display(), clients::NO_SERVERS));
    }
    Ok(document)
}

/// The work on one file.
struct Job<'j> {
    arguments: &'j Arguments,
    prefix: &'j Prefix,
    chosen: &'j [&'j str],
    path: &'j std::path::Path,
}

/// The number of words to take from the front of a command line, and those to put there.
type Change = (usize, Vec<String>);

fn texts(entry: &Entry<'_>) -> Vec<String> {
    entry.words().unwrap_or_default().into_iter().filter_map(Node::scalar).map(str::to_owned).collect()
}

impl Job<'_> {
    fn run(&self, old: &Document) -> Outcome {
        let entries = clients::entries(old);
        let changes: Vec<Change> = entries.iter().map(|entry| self.plan(entry).unwrap_or_default()).collect();
        let changed = entries.iter().zip(&changes).filter(|(_, (out, new))| *out > 0 || !new.is_empty());
        let names: Vec<&str> = changed.map(|(entry, _)| entry.name).collect();
        if names.is_empty() {
            self.note("nothing to change");
            return Ok(Status::Fine);
        }
        let new = apply(old, &changes).ok_or_else(|| {
            Failure::at(self.path.display(), "left as it is, since its layout cannot be edited safely")
        })?;
        let (verb, names) = (if self.arguments.undo { "unwrap" } else { "wrap" }, names.join(", "));
        if self.arguments.diff {
            self.note(&format!("would {verb} {names}"));
            output::data(diff::masked(self.path, old, &new))?;
            return Ok(Status::NeedsAttention);
        }
        // Clients write these files while they run.
        if std::fs::read(self.path).is_ok_and(|now| now != old.bytes()) {
            return Err(Failure::at(self.path.display(), "left as it is, since another program has just changed it"));
        }
        files::replace(self.path, &new.bytes())?;
        self.note(&format!("{verb}ped {names}; restart the client"));
        Ok(Status::Fine)
    }

    fn note(&self, text: &str) {
        output::say("note", &format!("{}: {text}", self.path.display()));
    }

    fn plan(&self, entry: &Entry<'_>) -> Option<Change> {
        if !self.chosen.is_empty() && !self.chosen.contains(&entry.name) {
            return None;
        }
        let leave = |reason: &str| {
            self.note(&format!("{} is left as it is: {reason}", entry.name));
            None
        };
        let (words, new) = (texts(entry), self.prefix.words(entry.name));
        match self.prefix.wrapping(&words) {
            Wrapping::Other => leave("it runs the proxy in a way that `wrap` does not write"),
            Wrapping::Words(count) if self.arguments.undo => Some((count, Vec::new())),
            Wrapping::Words(count) => {
                let (old, program) = (words.get(..count)?, new.get(..1)?);
                // Without flags, those that are there stay, and only the program's path is renewed.
                let new = if self.arguments.flags.is_empty() { [program, old.get(1..)?].concat() } else { new };
                if let Some(flags) = old.get(2..count - 1).filter(|_| old.get(1..) != new.get(1..)) {
                    self.note(&format!("{}: the new flags replace `{}`", entry.name, flags.join(" ")));
                }
                (old != new).then_some((count, new))
            }
            Wrapping::None if self.arguments.undo => None,
            Wrapping::None if entry.url().is_some() && entry.node.get("type").and_then(Node::text) == Some("sse") => {
                leave(
                    "it speaks the legacy HTTP+SSE transport. Replace its entry with `npx mcp-remote URL`, and wrap that",
                )
            }
            Wrapping::None if entry.url().is_some() => leave(&format!(
                "it is at a URL. Replace its entry with the command `schemacap proxy --name {} --url URL`, \
                 with your flags, and `--header-env NAME=VARIABLE` for each header",
                shell::quoted(entry.name)
            )),
            Wrapping::None if entry.is_one_line() => leave("move the arguments in its `command` to `args` first"),
            Wrapping::None => entry.words().map_or_else(leave, |_| Some((0, new))),
        }
    }
}

/// `None` unless the new text parses and has exactly the command lines that were meant.
fn apply(old: &Document, changes: &[Change]) -> Option<Document> {
    let entries = clients::entries(old);
    let removals = entries.iter().zip(changes).flat_map(|(entry, (count, _))| edit::remove(old, entry, *count));
    let bare = old.edited(removals.flatten().collect()).ok()?;
    let stripped = clients::entries(&bare);
    let insertions = stripped.iter().zip(changes).flat_map(|(entry, (_, words))| edit::insert(&bare, entry, words));
    let new = bare.edited(insertions.flatten().collect()).ok()?;
    let meant = entries.iter().zip(changes).map(|(entry, (count, words))| {
        words.iter().cloned().chain(texts(entry).into_iter().skip(*count)).collect::<Vec<_>>()
    });
    let is_as_meant = meant.eq(clients::entries(&new).iter().map(texts));
    is_as_meant.then_some(new)
}
