//! The one pass that shortens the prose of a schema. It never changes what the schema accepts.

use rustc_hash::FxHashSet;

use super::widened::Widened;
use crate::json::Json;
use crate::widen::root::argument_ids;
use crate::widen::{Draft, Pass, prose};

/// A `default` of this many bytes is no longer than its keyword, and always stays.
const SMALL_DEFAULT_BYTES: usize = 8;

/// How much prose each subschema keeps. Unused definitions, comments and titles that repeat a name always go.
#[derive(Clone, Copy)]
pub(super) struct Prose {
    /// Larger examples go.
    pub example_bytes: usize,
    /// The characters in the description of the root or of an argument.
    pub argument_chars: usize,
    /// The characters in any other description. At 0, titles and long defaults go too.
    pub nested_chars: usize,
}

impl Prose {
    pub const WHOLE: Self = Self { example_bytes: usize::MAX, argument_chars: usize::MAX, nested_chars: usize::MAX };

    pub fn without_examples(argument_chars: usize, nested_chars: usize) -> Self {
        Self { example_bytes: 0, argument_chars, nested_chars }
    }
}

pub(super) fn trim<'a>(widened: &Widened<'a>, kept: Prose) -> Widened<'a> {
    widened.after(&mut Trim { arguments: argument_ids(&widened.schema), kept })
}

struct Trim {
    arguments: FxHashSet<usize>,
    kept: Prose,
}

impl<'a> Pass<'a> for Trim {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        let Prose { example_bytes, argument_chars, nested_chars } = self.kept;
        let max_chars = if draft.is_root || self.arguments.contains(&draft.id) { argument_chars } else { nested_chars };
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let is_needless = |title: &str| nested_chars == 0 || draft.is_root || letters(title) == letters(&draft.label);
        if draft.node.get_str("title").is_some_and(is_needless) {
            draft.drop("title");
        }
        draft.drop_where(|name, value| match name {
            "$comment" => true,
            "examples" | "example" | "markdownDescription" => value.bytes() > example_bytes,
            "default" => nested_chars == 0 && value.bytes() > max_chars.max(SMALL_DEFAULT_BYTES),
            _ => false,
        });
        if let Some(text) = draft.node.get_str("description").filter(|text| text.chars().nth(max_chars).is_some()) {
            match prose::worth_keeping(text, max_chars) {
                Some(short) => {
                    draft.note("description", "shortened");
                    draft.set("description", Json::string(&short));
                }
                None => draft.drop("description"),
            }
        }
    }

    fn keeps_idle_definitions(&self) -> bool {
        false
    }
}
