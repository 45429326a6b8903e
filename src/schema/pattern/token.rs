//! Splits a pattern into [`Token`]s. It reads JavaScript's syntax, and Python's named groups.
//!
//! What it does not understand is an opaque token, which is never respelled.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

/// Any one character, in syntax that every engine has.
pub(super) const ANY: &str = r"(?:[^\n]|\n)";
const LOOK_AROUNDS: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

#[derive(Clone, Debug)]
pub(super) struct Token<'p> {
    pub text: &'p str,
    pub meaning: Meaning,
    /// Whether its spelling is one that some engines refuse or read in another way.
    pub is_unusual: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// One character of a set: a literal, a shorthand such as `\d`, or a class in brackets.
    Set {
        members: Vec<SetMember>,
        is_negated: bool,
    },
    /// The opening of a group that captures, with or without a name.
    Capture,
    LookAround,
    /// Any other opening that starts with `(?`.
    OtherGroup,
    Close,
    Repeat,
    BackReference(usize),
    /// `^`, `$`, `.`, `|`, and all that is not understood.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SetMember {
    Range(char, char),
    /// The letter of `\d`, `\s`, `\w` or their negations.
    Shorthand(char),
}

impl SetMember {
    /// Its ranges as JavaScript defines them. Those of a negated shorthand are the ones that it leaves out.
    pub fn ranges(self) -> Vec<(char, char)> {
        match self {
            Self::Range(first, last) => vec![(first, last)],
            Self::Shorthand('d' | 'D') => vec![('0', '9')],
            Self::Shorthand('w' | 'W') => vec![('A', 'Z'), ('a', 'z'), ('0', '9'), ('_', '_')],
            Self::Shorthand(_) => {
                let singles = " \u{a0}\u{1680}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}".chars().map(|c| (c, c));
                [('\t', '\r'), ('\u{2000}', '\u{200a}')].into_iter().chain(singles).collect()
            }
        }
    }

    pub fn is_negated(self) -> bool {
        matches!(self, Self::Shorthand(letter) if letter.is_ascii_uppercase())
    }

    pub fn is_shorthand(self) -> bool {
        matches!(self, Self::Shorthand(_))
    }

    /// What it matches in some engine, and perhaps more. Python and Rust read shorthands by Unicode.
    fn at_most(self) -> ClassUnicode {
        let more: &[(char, char)] = match self {
            Self::Shorthand('d') => &[('\u{660}', char::MAX)],
            Self::Shorthand('w') => &[('\u{aa}', char::MAX)],
            Self::Shorthand('s') => &[('\x1c', '\x1f'), ('\u{85}', '\u{85}')],
            Self::Shorthand(letter) => return negated(Self::Shorthand(letter.to_ascii_lowercase()).at_least()),
            Self::Range(..) => &[],
        };
        class_of(self.ranges().into_iter().chain(more.iter().copied()))
    }

    /// What it matches in every engine.
    fn at_least(self) -> ClassUnicode {
        match self {
            Self::Shorthand('s') => class_of([('\t', '\n'), ('\x0c', '\r'), (' ', ' ')]),
            Self::Shorthand(letter) if self.is_negated() => {
                negated(Self::Shorthand(letter.to_ascii_lowercase()).at_most())
            }
            _ => class_of(self.ranges()),
        }
    }
}

fn class_of(ranges: impl IntoIterator<Item = (char, char)>) -> ClassUnicode {
    ClassUnicode::new(ranges.into_iter().map(|(first, last)| ClassUnicodeRange::new(first, last)))
}

pub(super) fn negated(mut class: ClassUnicode) -> ClassUnicode {
    class.negate();
    class
}

fn joined(members: &[SetMember], is_negated: bool, read: impl Fn(SetMember) -> ClassUnicode) -> ClassUnicode {
    let mut all = ClassUnicode::empty();
    members.iter().for_each(|member| all.union(&read(*member)));
    if is_negated { negated(all) } else { all }
}

/// What a set matches in JavaScript.
fn characters(members: &[SetMember], is_negated: bool) -> ClassUnicode {
    joined(members, is_negated, |member| match class_of(member.ranges()) {
        own if member.is_negated() => negated(own),
        own => own,
    })
}

/// All that a set matches in any engine.
pub(super) fn characters_anywhere(members: &[SetMember], is_negated: bool) -> ClassUnicode {
    joined(members, is_negated, if is_negated { SetMember::at_least } else { SetMember::at_most })
}

impl Token<'_> {
    pub fn is_within(&self, other: &Self) -> bool {
        match (&self.meaning, &other.meaning) {
            (Meaning::Set { members: a, is_negated: x }, Meaning::Set { members: b, is_negated: y }) => {
                let mut outside = characters(a, *x);
                outside.difference(&characters(b, *y));
                outside.ranges().is_empty()
            }
            _ => self.means_the_same(other),
        }
    }

    pub fn means_the_same(&self, other: &Self) -> bool {
        match (&self.meaning, &other.meaning) {
            (Meaning::Set { members: a, is_negated: x }, Meaning::Set { members: b, is_negated: y }) => {
                characters(a, *x) == characters(b, *y)
            }
            (Meaning::Capture | Meaning::BackReference(_), _) => self.meaning == other.meaning,
            _ => self.text == other.text && self.meaning == other.meaning,
        }
    }
}

pub(super) fn read(pattern: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut names, mut rest) = (Vec::new(), Vec::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let named = |openings: [&str; 2], closing: &[char]| {
            let inside = openings.into_iter().find_map(|opening| rest.strip_prefix(opening))?;
            let end = inside.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c))?;
            (end > 0 && inside[end..].starts_with(closing))
                .then(|| (&inside[..end], rest.len() - inside.len() + end + 1))
        };
        let (len, meaning, is_unusual) = if rest.starts_with(ANY) {
            (ANY.len(), Meaning::Set { members: Vec::new(), is_negated: true }, false)
        } else if let Some(opening) = LOOK_AROUNDS.into_iter().find(|opening| rest.starts_with(opening)) {
            (opening.len(), Meaning::LookAround, false)
        } else if let Some((name, len)) = named(["(?<", "(?P<"], &['>']) {
            names.push(name);
            (len, Meaning::Capture, true)
        } else if let Some((name, len)) = named([r"\k<", "(?P="], &['>', ')']) {
            // Digits after the reference would run into its number.
            let index = names.iter().position(|known| *known == name).filter(|_| !starts_with_digit(&rest[len..]));
            (len, index.map_or(Meaning::Opaque, |index| Meaning::BackReference(index + 1)), true)
        } else {
            if first == '(' && !rest.starts_with("(?") {
                names.push("");
            }
            unnamed(rest, first)
        };
        tokens.push(Token { text: &rest[..len], meaning, is_unusual });
        rest = &rest[len..];
    }
    tokens
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The length and meaning of the token at the start of `rest`, and whether it is unusual.
fn unnamed(rest: &str, first: char) -> (usize, Meaning, bool) {
    let one = |member: SetMember| Meaning::Set { members: vec![member], is_negated: false };
    let run =
        |from: usize, holds: fn(char) -> bool| rest[from..].find(|c| !holds(c)).map_or(rest.len(), |end| from + end);
    match first {
        '(' if rest.starts_with("(?") => {
            let flags = run(2, |c| c.is_ascii_alphabetic() || c == '-');
            (flags + usize::from(rest[flags..].starts_with([':', '>'])), Meaning::OtherGroup, false)
        }
        '(' => (1, Meaning::Capture, false),
        ')' => (1, Meaning::Close, false),
        '*' | '+' | '?' => (1, Meaning::Repeat, false),
        '^' | '$' | '.' | '|' => (1, Meaning::Opaque, false),
        '{' => match run(1, |c| c.is_ascii_digit() || c == ',') {
            1 => (1, one(SetMember::Range('{', '{')), true),
            end if rest[end..].starts_with('}') => (end + 1, Meaning::Repeat, false),
            _ => (1, Meaning::Opaque, false),
        },
        '[' => class(rest),
        '\\' if starts_with_digit(&rest[1..]) && !rest.starts_with(r"\0") => {
            let end = run(1, |c| c.is_ascii_digit());
            (end, rest[1..end].parse().map_or(Meaning::Opaque, Meaning::BackReference), false)
        }
        '\\' => {
            let (len, member, is_unusual) = escape(rest, false);
            (len, member.map_or(Meaning::Opaque, one), is_unusual)
        }
        _ => (first.len_utf8(), one(SetMember::Range(first, first)), false),
    }
}

/// The escape at the start of `rest`. Its member is `None` if it stands for no character, or engines differ on which.
fn escape(rest: &str, is_in_class: bool) -> (usize, Option<SetMember>, bool) {
    let Some(letter) = rest[1..].chars().next() else { return (1, None, false) };
    let single = |c: char| SetMember::Range(c, c);
    let hex = |digits: Option<&str>| {
        let digits = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?).map(single)
    };
    let braced = || rest.get(2..)?.strip_prefix('{')?.split_once('}').map(|(inside, _)| inside);
    let sized = |len: usize| hex(rest.get(2..len)).map_or((2, None, false), |member| (len, Some(member), false));
    match letter {
        'd' | 'D' | 's' | 'S' | 'w' | 'W' => (2, Some(SetMember::Shorthand(letter)), false),
        'n' => (2, Some(single('\n')), false),
        'r' => (2, Some(single('\r')), false),
        't' => (2, Some(single('\t')), false),
        'f' => (2, Some(single('\x0c')), false),
        'v' => (2, Some(single('\x0b')), false),
        'b' if is_in_class => (2, Some(single('\x08')), true),
        '0' if !starts_with_digit(&rest[2..]) => (2, Some(single('\0')), true),
        'c' => match rest.as_bytes().get(2).filter(|byte| byte.is_ascii_alphabetic()) {
            Some(byte) => (3, Some(single(char::from(byte % 32))), true),
            None => (2, None, false),
        },
        'u' | 'p' | 'P' if braced().is_some() => {
            (4 + braced().map_or(0, str::len), hex(braced()).filter(|_| letter == 'u'), true)
        }
        'x' => sized(4),
        'u' => sized(6),
        _ if letter.is_ascii_alphanumeric() => (2, None, false),
        _ => (1 + letter.len_utf8(), Some(single(letter)), !letter.is_ascii() || "<>".contains(letter)),
    }
}

/// The class in brackets at the start of `text`.
fn class(text: &str) -> (usize, Meaning, bool) {
    let is_negated = text.starts_with("[^");
    let mut at = 1 + usize::from(is_negated);
    // Each member, with whether it is a bare `-`.
    let (mut atoms, mut is_unusual) = (Vec::new(), false);
    loop {
        let (len, member, is_odd) = match text[at..].chars().next() {
            None => return (text.len(), Meaning::Opaque, false),
            Some(']') => break,
            Some('\\') => escape(&text[at..], true),
            Some(c) => (c.len_utf8(), Some(SetMember::Range(c, c)), c == '['),
        };
        atoms.push((member, &text[at..at + len] == "-"));
        (at, is_unusual) = (at + len, is_unusual || is_odd);
    }
    let whole = &text[..=at];
    let (mut members, mut rest) = (Vec::new(), atoms.as_slice());
    // Some engines read `[:alpha:]` as a class, and a `]` that comes first as a member.
    let mut is_understood =
        !whole[1..].contains("[:") && (!atoms.is_empty() || (is_negated && !closes_again(&text[at + 1..])));
    while let [(first, _), after @ ..] = rest {
        rest = match (first, after) {
            (Some(SetMember::Range(a, _)), [(_, true), (Some(SetMember::Range(b, _)), _), after @ ..]) => {
                is_understood &= a <= b;
                members.push(SetMember::Range(*a, *b));
                after
            }
            // Beside a shorthand, JavaScript takes `-` for itself.
            (_, [(dash, true), (last, _), after @ ..]) => {
                is_unusual = true;
                is_understood &= first.is_some() && last.is_some();
                members.extend([first, dash, last].into_iter().flatten());
                after
            }
            _ => {
                is_understood &= first.is_some();
                members.extend(first);
                after
            }
        };
    }
    let meaning = if is_understood { Meaning::Set { members, is_negated } } else { Meaning::Opaque };
    (whole.len(), meaning, is_unusual || atoms.is_empty())
}

/// Whether a `]` follows that closes no class of its own.
fn closes_again(rest: &str) -> bool {
    rest.find(']').is_some_and(|end| !rest[..end].contains('['))
}
