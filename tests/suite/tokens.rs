//! Token counts, against tiktoken's.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::cap::Tokenizer;

use crate::support::seeded;

/// Something of each class that the splitting tells apart, and the parts of contractions.
const ATOMS: &[&str] = &[
    "a",
    "e",
    "s",
    "the",
    "ing",
    "S",
    "T",
    "AB",
    "É",
    "ǅ",
    "ʰ",
    "中",
    "文",
    "क",
    "\u{301}",
    "\u{93e}",
    "'",
    "'s",
    "'ſ",
    "'D",
    "'m",
    "re",
    "Ve",
    "LL",
    "1",
    "²",
    "Ⅷ",
    " ",
    "  ",
    "\t",
    "\n",
    "\r",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "/",
    "-",
    "=",
    "\":\"",
    "😀",
    "\0",
    "<|endoftext|>",
];

fn tiktoken(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

fn mixed() -> impl Strategy<Value = String> {
    let atom = prop_oneof![4 => select(ATOMS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(atom, 0..40).prop_map(|atoms| atoms.concat())
}

/// Runs of two atoms in turn, which often make one piece that is merged in several steps.
fn runs() -> impl Strategy<Value = String> {
    (select(ATOMS), select(ATOMS), prop::collection::vec((0..150usize, 0..4usize), 1..12))
        .prop_map(|(one, other, counts)| counts.iter().map(|&(m, n)| one.repeat(m) + &other.repeat(n)).collect())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn counts_are_tiktokens(text in prop_oneof![10 => mixed(), 2 => runs(), 1 => "[a-z]{300,1200}"]) {
        prop_assert_eq!(Tokenizer::O200k.count(&text), tiktoken(&text));
    }
}

#[test]
fn prose_and_json_count_as_in_tiktoken() {
    for text in [include_str!("../../README.md"), include_str!("../../schemas/config.schema.json")] {
        assert_eq!(Tokenizer::O200k.count(text), tiktoken(text));
    }
}

/// The counts are from `bpe-openai`, since tiktoken's regex overflows its stack on the spaces.
#[test]
fn a_megabyte_of_one_character_is_counted() {
    for (character, tokens) in [(" ", 8192), ("\n", 65_536), ("a", 131_072), ("-", 16_384), ("中", 349_525)] {
        assert_eq!(Tokenizer::O200k.count(&character.repeat((1 << 20) / character.len())), tokens, "{character:?}");
    }
}
