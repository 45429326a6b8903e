//! What is known of an option: its names, its help, the form of its value and who takes it.

use super::form::Form;

/// A command, a function of the packages, or a table that takes options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// The commands `check` and `tree`.
    Check,
    /// The command `doctor`.
    Doctor,
    /// The command `rewrite`, and the functions `check` and `rewrite`.
    Rewrite,
    /// The command `stats`.
    Stats,
    /// The command and the function `cap`.
    Cap,
    /// The command and the function `retrieve`.
    Retrieve,
    /// The command and the function `compact`.
    Compact,
    /// The command `proxy`.
    Proxy,
    /// The function `protect`.
    Protect,
    /// The class `Budget`.
    Budget,
    /// The packages' line for an agent framework.
    Agent,
    /// The table of one tool under `tools`.
    Tool,
}

/// One option.
#[derive(Debug)]
pub struct Declaration {
    /// The name in Python, from which the flag and the name in TypeScript are made.
    pub name: &'static str,
    /// The heading under which `--help` lists it.
    pub heading: &'static str,
    /// Who takes it. An option that no job takes stands only in the file.
    pub jobs: &'static [Job],
    /// The form of its value.
    pub form: Form,
    /// Its key in `schemacap.toml`, after its table if it has one: `results.max-tokens`.
    pub key: Option<&'static str>,
    /// What holds when it is not given.
    pub default: Option<&'static str>,
    pub(super) doc_comment: &'static str,
}

impl Declaration {
    /// One or more sentences that say what it does.
    pub fn help(&self) -> &'static str {
        self.doc_comment.trim()
    }

    /// Whether one of `jobs` takes it.
    pub fn serves(&self, jobs: &[Job]) -> bool {
        self.jobs.iter().any(|job| jobs.contains(job))
    }

    /// The name with hyphens, as in a flag.
    pub fn kebab_case(&self) -> String {
        self.name.replace('_', "-")
    }

    /// The name in TypeScript.
    pub fn camel_case(&self) -> String {
        let mut words = self.name.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |mut joined, word| {
            let mut letters = word.chars();
            joined.extend(letters.next().map(|letter| letter.to_ascii_uppercase()));
            joined + letters.as_str()
        })
    }

    /// Its key within `table` of the file, if it stands there. The top of the file is the table `""`.
    pub fn key_in(&self, table: &str) -> Option<&'static str> {
        let key = self.key?;
        let (own_table, key) = key.split_once('.').unwrap_or(("", key));
        (own_table == table).then_some(key)
    }
}
