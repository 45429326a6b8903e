//! How a client turns a server's name for a tool into the name that it sends to the provider.

use serde::Deserialize;
use sha2::{Digest, Sha256};

const ELLIPSIS: &str = "...";
const HASH_DIGITS: usize = 12;

/// The default sends each name as it is.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Naming {
    /// It stands before the tool's name, with the server's name for `{server}`.
    prefix: String,
    /// Like the prefix it counts toward the length, but it is sent apart from the name.
    namespace: String,
    /// Whether the namespace reaches the provider, and so keeps the tools of two servers apart.
    sends_namespace: bool,
    /// The characters that stay besides ASCII letters, digits and `_`. Each other one becomes `_`.
    keeps: Option<String>,
    long: Option<LongName>,
}

#[derive(Debug, Deserialize)]
struct LongName {
    max: usize,
    becomes: Shortening,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shortening {
    /// The tool is not offered.
    Dropped,
    /// The middle gives way to three dots.
    Elided,
    /// The end gives way to a hash. Ours differs from the client's, but has the same kind of characters.
    Hashed,
}

impl Naming {
    /// The prefix and the tool's name, with the client's replacements but at full length.
    pub fn full(&self, server: &str, tool: &str) -> String {
        let name = self.prefix.replace("{server}", server) + tool;
        let Some(keeps) = &self.keeps else { return name };
        name.chars().map(|c| if c.is_ascii_alphanumeric() || keeps.contains(c) { c } else { '_' }).collect()
    }

    pub fn qualified(&self, server: &str, sent: &str) -> String {
        if self.sends_namespace { self.namespace.replace("{server}", server) + sent } else { sent.to_owned() }
    }

    pub fn sent(&self, server: &str, tool: &str) -> Option<String> {
        let name = self.full(server, tool);
        let Some(long) = &self.long else { return Some(name) };
        let max = long.max.saturating_sub(self.namespace.replace("{server}", server).chars().count());
        let length = name.chars().count();
        if length <= max {
            return Some(name);
        }
        let start = |count: usize| name.chars().take(count).collect::<String>();
        match long.becomes {
            Shortening::Dropped => None,
            Shortening::Elided => {
                let half = max.saturating_sub(ELLIPSIS.len()) / 2;
                Some(start(half) + ELLIPSIS + &name.chars().skip(length - half).collect::<String>())
            }
            Shortening::Hashed => {
                Some(format!("{}{:.HASH_DIGITS$x}", start(max.saturating_sub(HASH_DIGITS)), Sha256::digest(tool)))
            }
        }
    }
}
