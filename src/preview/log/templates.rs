//! Groups lines twice: all of them cheaply by shape, and then the shapes by template.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::preview::spelling::{Strength, is_suspect, judge};
use crate::store::lines::{Line, ceil_boundary, spans};

/// A longer line is looked at in pieces.
const LONGEST_LINE: usize = 1024;
const PIECE_BYTES: usize = 400;
/// So many shapes are always remembered, and one more for every `BYTES_PER_SHAPE` of the text.
const SHAPES: usize = 50_000;
const BYTES_PER_SHAPE: usize = 256;
/// Failures that differ only in a number may each be worth reading, up to so many of a shape.
const REPEATS: usize = 64;
/// The fields by which templates are compared.
const FIELDS: usize = 16;
/// How many templates with the same start and length are tried for a shape.
const TRIES: usize = 32;
/// A word in no more lines than this is rare.
const RARE_USES: u8 = 3;
/// Stands in the index for a shape whose numbers may tell success from failure.
const SUSPECT: usize = usize::MAX;

/// Whether each byte is a digit, is alphanumeric, and is no space. Whole words need no unpacking.
static CLASSES: [[usize; 3]; 256] = {
    let (mut classes, mut byte) = ([[0; 3]; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => [1, 1, 1],
            b'a'..=b'z' | b'A'..=b'Z' => [0, 1, 1],
            b' ' => [0, 0, 0],
            _ => [0, 0, 1],
        };
        byte += 1;
    }
    classes
};

/// The lines that are equal but for spaces, numbers and what is joined to a number's end.
pub(super) struct LineShape {
    pub first: Line,
    pub last: Line,
    /// The line with the most digits. `digits` is how many it has, and how many the runner-up has.
    pub widest: Line,
    pub digits: [usize; 2],
    pub count: usize,
    pub strength: Option<Strength>,
    pub template: usize,
    pub has_rare_word: bool,
}

/// Shapes that agree in most of their fields, as in the Drain log parser.
pub(super) struct Template {
    pub first_shape: usize,
    pub lines: usize,
    /// How many of its shapes have a rare word.
    pub rare_shapes: usize,
    fields: [u16; FIELDS],
    /// The one before it with the same start and length.
    previous: Option<usize>,
}

/// The lines of a text, by shape and by template.
#[derive(Default)]
pub(super) struct Groups {
    pub shapes: Vec<LineShape>,
    pub templates: Vec<Template>,
    /// Failures after the first of their shape, each with that shape.
    pub repeats: Vec<(Line, usize)>,
    /// Without the blank ones, and with each piece of a long one.
    pub lines: usize,
    index: FxHashMap<u64, usize>,
}

impl Groups {
    pub fn of(text: &str) -> Self {
        let (mut groups, mut buffer) = (Self::default(), [0; LONGEST_LINE]);
        for (index, mut span) in spans(text).enumerate() {
            let is_long = span.len() > LONGEST_LINE;
            while !span.is_empty() {
                let end = if is_long { piece_end(text, span.start, span.end) } else { span.end };
                groups.add(text, Line { span: span.start..end, index }, &mut buffer);
                span.start = end;
            }
        }
        groups.group(text);
        groups.find_rare_words(text);
        groups
    }

    fn add(&mut self, text: &str, line: Line, buffer: &mut [u8; LONGEST_LINE]) {
        let words = &text[line.span.clone()];
        let (mut key, digits) = shape_key(words, buffer);
        let most = SHAPES + text.len() / BYTES_PER_SHAPE;
        let mut known = self.index.get(&key).copied();
        let is_suspect = known.map_or_else(|| is_suspect(words), |shape| shape == SUSPECT);
        if is_suspect {
            if known.is_none() && self.shapes.len() < most {
                self.index.insert(key, SUSPECT);
            }
            key = with_zeros(key, words);
            known = self.index.get(&key).copied();
        }
        self.lines += 1;
        if let Some((place, shape)) = known.and_then(|place| Some((place, self.shapes.get_mut(place)?))) {
            if shape.strength.is_some() && shape.count < REPEATS && self.repeats.len() < SHAPES {
                self.repeats.push((line.clone(), place));
            }
            shape.digits[1] = shape.digits[1].max(digits.min(shape.digits[0]));
            if digits > shape.digits[0] {
                (shape.widest, shape.digits[0]) = (line.clone(), digits);
            }
            (shape.last, shape.count) = (line, shape.count + 1);
            return;
        }
        let strength = is_suspect.then(|| judge(words)).flatten();
        // When memory is spent, failures still find a place.
        let reserve = strength.map_or(0, |strength| if strength == Strength::Likely { SHAPES } else { 2 * SHAPES });
        if self.shapes.len() < most + reserve {
            self.index.insert(key, self.shapes.len());
            let (first, widest, digits) = (line.clone(), line.clone(), [digits, 0]);
            self.shapes.push(LineShape {
                first,
                last: line,
                widest,
                digits,
                count: 1,
                strength,
                template: 0,
                has_rare_word: false,
            });
        }
    }

    fn group(&mut self, text: &str) {
        let mut latest: FxHashMap<_, usize> = FxHashMap::default();
        for (place, shape) in self.shapes.iter_mut().enumerate() {
            let (mut fields, mut length) = ([0; FIELDS], 0);
            for (slot, field) in fields.iter_mut().zip(text[shape.first.span.clone()].split_ascii_whitespace()) {
                let is_value = field.bytes().any(|byte| byte.is_ascii_digit() || matches!(byte, b'/' | b'\\'));
                *slot = if is_value { 0 } else { FxBuildHasher.hash_one(field) as u16 | 1 };
                length += 1;
            }
            let bucket = (fields[0], length, shape.strength.map(|strength| strength as u8));
            let previous = latest.get(&bucket).copied();
            let is_alike = |&other: &usize| {
                let differences = self.templates[other].fields.iter().zip(fields).filter(|(a, b)| *a != b).count();
                differences * 3 <= length
            };
            let found = std::iter::successors(previous, |&at| self.templates[at].previous).take(TRIES).find(is_alike);
            shape.template = found.unwrap_or(self.templates.len());
            if found.is_none() {
                latest.insert(bucket, shape.template);
                self.templates.push(Template { first_shape: place, lines: 0, rare_shapes: 0, fields, previous });
            }
            self.templates[shape.template].lines += shape.count;
        }
    }

    /// Words are counted in a table without keys. A collision can only make a rare word seem common.
    fn find_rare_words(&mut self, text: &str) {
        let mut uses = vec![0_u8; (self.shapes.len() * 64).clamp(1 << 12, 1 << 22).next_power_of_two()];
        let mask = uses.len() - 1;
        let slots = |shape: &LineShape| {
            let is_id = |word: &[u8]| word.len() > 5 && word.iter().all(u8::is_ascii_hexdigit);
            words(&text[shape.first.span.clone()])
                .filter(move |word| word.len() > 1 && !word.iter().any(u8::is_ascii_digit) && !is_id(word))
                .map(move |word| FxBuildHasher.hash_one(word) as usize & mask)
        };
        for shape in &self.shapes {
            slots(shape).for_each(|slot| uses[slot] = uses[slot].saturating_add(shape.count.min(255) as u8));
        }
        for shape in &mut self.shapes {
            shape.has_rare_word = slots(shape).any(|slot| uses[slot] <= RARE_USES);
            self.templates[shape.template].rare_shapes += usize::from(shape.has_rare_word);
        }
    }

    pub fn shape_of(&self, line: &str) -> Option<&LineShape> {
        let (key, _) = shape_key(line, &mut [0; LONGEST_LINE]);
        let place = self.index.get(&key).filter(|&&place| place != SUSPECT);
        self.shapes.get(*place.or_else(|| self.index.get(&with_zeros(key, line)))?)
    }

    /// How many lines share a template with `line`.
    pub fn lines_like(&self, line: &str) -> usize {
        self.shape_of(line).map_or(1, |shape| self.templates[shape.template].lines)
    }
}

/// With the length of the numbers. Every byte of a text goes through this loop, so it has no branch.
fn shape_key(line: &str, buffer: &mut [u8; LONGEST_LINE]) -> (u64, usize) {
    let (mut length, mut digits, mut in_number) = (0, 0, 0);
    for &byte in &line.as_bytes()[..line.len().min(LONGEST_LINE)] {
        let [is_digit, is_alphanumeric, is_no_space] = CLASSES[usize::from(byte)];
        in_number = (in_number | is_digit) & is_alphanumeric;
        digits += in_number;
        buffer[length % LONGEST_LINE] = byte;
        length += is_no_space - in_number;
    }
    (FxBuildHasher.hash_one(&buffer[..length]), digits)
}

/// Tells `0 failed` from `3 failed`.
fn with_zeros(key: u64, line: &str) -> u64 {
    let numbers = words(line).filter(|word| word[0].is_ascii_digit());
    FxBuildHasher.hash_one((key, numbers.fold(1_u64, |zeros, word| zeros.rotate_left(1) ^ u64::from(word == b"0"))))
}

/// A piece ends at a space if one is near.
fn piece_end(text: &str, start: usize, end: usize) -> usize {
    let least = end.min(start + PIECE_BYTES);
    let space = memchr::memchr(b' ', &text.as_bytes()[least..end.min(least + PIECE_BYTES / 4)]);
    space.map_or_else(|| ceil_boundary(text, least), |at| least + at)
}

/// The runs of letters and digits in `line`.
pub(super) fn words(line: &str) -> impl Iterator<Item = &[u8]> {
    line.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
