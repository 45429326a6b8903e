//! What the engines that providers use refuse in a pattern.

use serde::Deserialize;

use super::spelling::SYNTAX;
use super::token::{self, Meaning, SetMember, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RegexEngine {
    /// Python's `re`, by a model of its grammar.
    Python,
    /// The parser of Rust's `regex` crate. Look-around is left to [`has_look_around`].
    Rust,
    /// The converter from patterns to grammars in llama.cpp, which copies escapes that its grammar parser lacks.
    LlamaCpp,
}

pub(crate) fn has_look_around(pattern: &str) -> bool {
    pattern.contains("(?") && token::read(pattern).iter().any(|token| token.meaning == Meaning::LookAround)
}

impl RegexEngine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "Python's `re`",
            Self::Rust => "Rust's `regex`",
            Self::LlamaCpp => "llama.cpp",
        }
    }

    /// Why the engine refuses `pattern`, if it does.
    pub fn fault(self, pattern: &str) -> Option<String> {
        let tokens = token::read(pattern);
        let lacks = |text: &str| format!("it has no `{text}`");
        match self {
            Self::Python => tokens.iter().find_map(lacking_in_python).map(lacks).or_else(|| python_structure(&tokens)),
            Self::LlamaCpp => tokens.iter().find_map(lacking_in_llama).map(lacks),
            Self::Rust => {
                let text = |token: &Token<'_>| {
                    if token.meaning == Meaning::LookAround { "(?:" } else { token.text }.to_owned()
                };
                match regex_syntax::Parser::new().parse(&tokens.iter().map(text).collect::<String>()).err()? {
                    regex_syntax::Error::Parse(error) => Some(error.kind().to_string()),
                    regex_syntax::Error::Translate(error) => Some(error.kind().to_string()),
                    other => Some(other.to_string()),
                }
            }
        }
    }
}

/// Each escape in `text` by its first two characters, with all that follows them.
fn escapes(text: &str) -> impl Iterator<Item = (&str, char, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let escape = &rest[rest.find('\\')?..];
        let letter = escape[1..].chars().next()?;
        let (start, after) = escape.split_at(1 + letter.len_utf8());
        rest = after;
        Some((start, letter, after))
    })
}

fn has_hex_digits(letter: char, after: &str) -> bool {
    let count = [('x', 2), ('u', 4), ('U', 8)].into_iter().find(|(known, _)| *known == letter).map_or(0, |it| it.1);
    after.bytes().take(count).filter(u8::is_ascii_hexdigit).count() == count
}

fn lacking_in_llama<'p>(token: &Token<'p>) -> Option<&'p str> {
    let is_class = token.text.starts_with('[');
    let is_known = |letter: char| r#"\[]"nrtxu"#.contains(letter) || (!is_class && SYNTAX.contains(letter));
    if token.text.starts_with("(?") && !token.text.starts_with("(?:") {
        return Some(token.text);
    }
    escapes(token.text).find(|&(_, letter, after)| !is_known(letter) || !is_whole(token, letter, after)).map(|it| it.0)
}

/// Whether an escape has all its digits. Those of a lone surrogate stand in the tokens after it.
fn is_whole(token: &Token<'_>, letter: char, after: &str) -> bool {
    has_hex_digits(letter, after) || (token.text.len() == 2 && letter != 'x')
}

fn lacking_in_python<'p>(token: &Token<'p>) -> Option<&'p str> {
    let is_class = token.text.starts_with('[');
    let letters = if is_class { "abdDfnNrsStuUvwWx" } else { "aAbBdDfnNrsStuUvwWxZ" };
    let is_known = |letter: char| !letter.is_ascii_alphabetic() || letters.contains(letter);
    let lacking = escapes(token.text).find(|&(_, letter, after)| !is_known(letter) || !is_whole(token, letter, after));
    let has_shorthand_in_range = |members: &[SetMember]| {
        let inside = token.text.trim_start_matches(['[', '^']).trim_start_matches('-');
        members.iter().any(|member| matches!(member, SetMember::Shorthand(_)))
            && escapes(inside).any(|(start, letter, after)| {
                let before = &inside[..inside.len() - after.len() - start.len()];
                let follows_dash = before.ends_with('-') && !before.ends_with(r"\-");
                token.is_unusual
                    && "dDsSwW".contains(letter)
                    && (follows_dash || (after.starts_with('-') && after != "-]"))
            })
    };
    let is_lacking = match &token.meaning {
        Meaning::Capture => token.text.starts_with("(?<"),
        Meaning::Set { members, .. } if is_class => members.is_empty() || has_shorthand_in_range(members),
        Meaning::Opaque if is_class => !token.text.ends_with(']') || has_reversed_range(token.text),
        Meaning::Opaque => token.text == r"\",
        _ => false,
    };
    lacking.map(|it| it.0).or(is_lacking.then_some(token.text))
}

fn has_reversed_range(class: &str) -> bool {
    let error = regex_syntax::ast::parse::Parser::new().parse(class).err();
    error.is_some_and(|error| *error.kind() == regex_syntax::ast::ErrorKind::ClassRangeInvalid)
}

/// The faults that lie between tokens.
fn python_structure(tokens: &[Token<'_>]) -> Option<String> {
    let (mut open, mut captures) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &tokens[before]);
        let cause = match token.meaning {
            Meaning::OtherGroup
                if index > 0
                    && token.text.len() > 2
                    && tokens.get(index + 1).is_some_and(|next| next.text == ")")
                    && !token.text.ends_with([':', '>']) =>
            {
                "its flags must come first"
            }
            Meaning::Capture | Meaning::LookAround | Meaning::OtherGroup => {
                captures += usize::from(token.meaning == Meaning::Capture);
                open.push(index);
                continue;
            }
            Meaning::Close => match open.pop() {
                None => "a `)` closes no group",
                Some(start)
                    if tokens[start].text.starts_with("(?<") && tokens[start].meaning == Meaning::LookAround =>
                {
                    if has_one_length(&tokens[start + 1..index]) {
                        continue;
                    } else {
                        "a look-behind must have one length"
                    }
                }
                Some(_) => continue,
            },
            Meaning::Repeat if !can_repeat(before, token) => "a repeat has nothing before it",
            Meaning::BackReference(group) if group > captures && group < 100 => "a back-reference has no group",
            _ => continue,
        };
        return Some(cause.to_owned());
    }
    (!open.is_empty()).then(|| "a group is not closed".to_owned())
}

fn can_repeat(before: Option<&Token<'_>>, repeat: &Token<'_>) -> bool {
    before.is_some_and(|before| match before.meaning {
        Meaning::Capture | Meaning::LookAround | Meaning::OtherGroup => false,
        // The second makes the first lazy or possessive.
        Meaning::Repeat => matches!(repeat.text, "?" | "+"),
        _ => !matches!(before.text, "^" | "$" | "|"),
    })
}

fn has_one_length(tokens: &[Token<'_>]) -> bool {
    let text = |token: &Token<'_>| match token.meaning {
        Meaning::Set { .. } => "a".to_owned(),
        Meaning::Capture => "(".to_owned(),
        _ if token.text == "." => "a".to_owned(),
        _ => token.text.to_owned(),
    };
    let parsed = regex_syntax::Parser::new().parse(&tokens.iter().map(text).collect::<String>());
    parsed.ok().is_none_or(|parsed| parsed.properties().minimum_len() == parsed.properties().maximum_len())
}
