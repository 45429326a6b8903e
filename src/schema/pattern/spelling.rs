//! Writes a pattern in syntax that more engines share.

use std::fmt::Write;

use super::token::{self, ANY, Meaning, SetMember, Token, characters_anywhere, negated};

/// The characters that must be escaped outside a class.
pub(super) const SYNTAX: &str = r"^$\.*+?()[]{}|";

/// How much of a pattern is respelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plainness {
    /// Only what some engines lack, such as names of groups or a bare `[` in a class.
    Shared,
    /// Also every escape that is not needed. A shorthand such as `\d` becomes a class with all that it matches in any
    /// engine, so this widens the pattern.
    NoShorthands,
}

impl Plainness {
    /// From the least change to the most.
    pub const ALL: [Self; 2] = [Self::Shared, Self::NoShorthands];
}

pub(crate) fn respell(pattern: &str, plainness: Plainness) -> String {
    let spelled = |token: &Token<'_>| match &token.meaning {
        _ if !token.is_unusual && (plainness == Plainness::Shared || !token.text.contains('\\')) => None,
        Meaning::Capture => Some("(".to_owned()),
        Meaning::BackReference(group) => Some(format!(r"\{group}")),
        Meaning::Set { members, is_negated } => set(members, *is_negated, token.text.starts_with('['), plainness),
        _ => None,
    };
    let new: String = token::read(pattern).iter().map(|it| spelled(it).unwrap_or_else(|| it.text.to_owned())).collect();
    // A character that lost its escape may have run into its neighbours, as in `{1\,2}`.
    if super::is_within(pattern, &new) { new } else { pattern.to_owned() }
}

fn set(members: &[SetMember], is_negated: bool, is_class: bool, plainness: Plainness) -> Option<String> {
    let mut out = String::new();
    match members {
        [] => return Some(ANY.to_owned()),
        [SetMember::Range(only, _)] if !is_class => {
            write_character(*only, SYNTAX.contains(*only), &mut out);
            return Some(out);
        }
        _ if plainness == Plainness::NoShorthands && members.iter().any(|member| member.is_shorthand()) => {
            let all = characters_anywhere(members, is_negated);
            let is_negated = all.ranges().last()?.end() == char::MAX;
            let all = if is_negated { negated(all) } else { all };
            let members: Vec<_> = all.iter().map(|range| SetMember::Range(range.start(), range.end())).collect();
            return set(&members, is_negated, true, plainness);
        }
        _ => {}
    }
    out += if is_negated { "[^" } else { "[" };
    for member in members {
        match member {
            SetMember::Shorthand(letter) => out.extend(['\\', *letter]),
            SetMember::Range(first, last) => write_range((*first, *last), &mut out),
        }
    }
    Some(out + "]")
}

fn write_range((first, last): (char, char), out: &mut String) {
    let write = |c: char, out: &mut String| match c {
        // llama.cpp takes no `\-` or `\^`, and Rust reads a doubled `&` or `~` as an operator.
        '-' | '^' | '&' | '~' => _ = write!(out, r"\x{:02x}", u32::from(c)),
        _ => write_character(c, r"\[]".contains(c), out),
    };
    write(first, out);
    if last != first {
        out.push('-');
        write(last, out);
    }
}

fn write_character(c: char, needs_escape: bool, out: &mut String) {
    match c {
        '\n' => *out += r"\n",
        '\r' => *out += r"\r",
        '\t' => *out += r"\t",
        _ if needs_escape => out.extend(['\\', c]),
        '\0'..='\x1f' | '\x7f'..='\u{ff}' => _ = write!(out, r"\x{:02x}", u32::from(c)),
        '\u{100}'..='\u{ffff}' => _ = write!(out, r"\u{:04x}", u32::from(c)),
        _ => out.push(c),
    }
}
