//! What `explain` says of a provider's error, for people and as JSON.

use std::fmt::Write;

use super::json::versioned;
use super::profiles::explain_text;
use super::recognise::Diagnosis;
use crate::Profile;
use crate::profile::Topic;

fn names(profiles: &[Profile]) -> Vec<&str> {
    profiles.iter().map(Profile::name).collect()
}

impl Diagnosis {
    /// What to run next.
    fn command(&self) -> String {
        let profiles = names(&self.suggested).join(",");
        match self.topic {
            Some(Topic::Result | Topic::Context) => "schemacap wrap".to_owned(),
            Some(Topic::Image) => format!("schemacap wrap -- --profile {profiles}"),
            _ if profiles.is_empty() => "schemacap doctor".to_owned(),
            _ => format!("schemacap doctor --profile {profiles}"),
        }
    }

    pub fn text(&self) -> String {
        let mut out: String = self.rules.iter().map(|rule| explain_text(rule) + "\n").collect();
        let _ = write!(out, "This error is known from {}. ", names(&self.profiles).join(", "));
        out += match self.topic {
            Some(Topic::Result) => "One tool's result is too large. To cut such results, run:",
            Some(Topic::Context) => "The conversation has outgrown the context. If tools' results fill it, run:",
            Some(Topic::Image) => "An image is too large. To scale the images that tools return, run:",
            Some(Topic::Schema) | None => "To find the server and the tool, run:",
        };
        let _ = write!(out, "\n\n    {}\n", self.command());
        let can_be_met = |profile: &Profile| profile.is_rewritable() || profile.is_strict();
        if matches!(self.topic, Some(Topic::Schema) | None) && self.suggested.iter().all(can_be_met) {
            let profiles = names(&self.suggested).join(",");
            let _ = write!(
                out,
                "\nTo have the proxy fix what it can, run:\n\n    schemacap wrap -- --profile {profiles}\n"
            );
        }
        out
    }

    pub fn json(&self) -> String {
        let rules: Vec<&str> = self.rules.iter().map(|rule| rule.id).collect();
        versioned(serde_json::json!({"rules": rules, "profiles": names(&self.profiles), "command": self.command()}))
    }
}
