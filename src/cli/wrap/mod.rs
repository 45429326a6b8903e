//! `schemacap wrap`: its arguments, and its work on each file.

mod diff;
mod prefix;
mod save;
mod server;

use std::collections::BTreeSet;
use std::path::PathBuf;

use self::prefix::Prefix;
use self::server::ServerEdit;
use super::{Failure, Outcome, Status, output};
use crate::client::config::{Document, Place, entries, places};
use crate::{InputErrorKind, names};

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration files of clients [default: the user's own, in the clients' usual places]
    #[arg(value_name = "CONFIG")]
    files: Vec<PathBuf>,
    /// Change only this server, which may be at a URL; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Show the change with all else masked, write nothing, and exit 1 if there is one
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
        if place.needs_consent() {
            note(&place, "others may share a project's file, so name it to change it");
            continue;
        }
        match place.read() {
            Ok(document) => documents.push((place, document)),
            Err(error) if error.kind == InputErrorKind::Unsupported && !place.is_named => note(&place, &error.cause),
            Err(error) => status = Failure::from(error).report(),
        }
    }
    let known: BTreeSet<&str> =
        documents.iter().flat_map(|(_, document)| entries(document)).map(|entry| entry.name).collect();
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
    for (place, document) in &documents {
        status = status.max(edit_file(arguments, &prefix, &chosen, place, document).unwrap_or_else(Failure::report));
    }
    Ok(status)
}

fn note(place: &Place, text: &str) {
    output::say("note", &format!("{}: {text}", place.path.display()));
}

fn edit_file(arguments: &Arguments, prefix: &Prefix, chosen: &[&str], place: &Place, old: &Document) -> Outcome {
    let (mut new, mut names, mut shown, mut remarks) = (old.clone(), Vec::new(), BTreeSet::new(), Vec::new());
    for (index, entry) in entries(old).iter().enumerate() {
        let is_named = chosen.contains(&entry.name);
        if !is_named && !chosen.is_empty() {
            continue;
        }
        let edit = ServerEdit { prefix, place, entry, index, is_named, is_undo: arguments.undo };
        let mut edited = new.clone();
        match edit.apply(&mut edited) {
            Ok(done) => {
                names.extend((edited.text != new.text).then_some(entry.name));
                shown.extend(done.own_words);
                remarks.extend(done.remarks);
                new = edited;
            }
            Err(server::Obstacle::Layout) => {
                let cause = format!("left as it is, since the layout of {} cannot be edited safely", entry.name);
                return Err(Failure::at(place.path.display(), cause));
            }
            Err(obstacle) => note(place, &format!("{} is left as it is: {obstacle}", entry.name)),
        }
    }
    let (verb, is_changed) = (if arguments.undo { "unwrap" } else { "wrap" }, new.text != old.text);
    if !is_changed {
        note(place, "nothing to change");
    } else if arguments.diff {
        note(place, &format!("would {verb} {}", names.join(", ")));
        output::data(diff::masked(old, &new, &shown))?;
    } else {
        save::replace(&place.path, &old.bytes(), &new.bytes())?;
        note(place, &format!("{verb}ped {}; restart the client", names.join(", ")));
    }
    remarks.iter().for_each(|remark| output::say("note", remark));
    Ok(Status::attention_if(is_changed && arguments.diff))
}
