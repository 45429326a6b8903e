//! The timestamps at the starts of a log's lines. They are set aside while lines are compared, and shown shortened.

const MONTHS: [&str; 12] =
    ["Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "];
/// A point and the milliseconds.
const FRACTION_BYTES: usize = 4;

/// The parts of one timestamp.
#[derive(Clone, Copy)]
pub(super) struct Stamp<'l> {
    /// With the mark that sets it apart from the time.
    date: &'l str,
    clock: &'l str,
    fraction: &'l str,
    zone: &'l str,
}

impl<'l> Stamp<'l> {
    /// The time of day that starts `line`, with or without a date and brackets, and the rest of the line.
    pub fn split(line: &'l str) -> Option<(Self, &'l str)> {
        let inner = line.strip_prefix('[').unwrap_or(line);
        let bytes = inner.as_bytes();
        let skip =
            |from: usize, is_part: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| is_part(b)).count();
        let month = || MONTHS.iter().find(|month| inner.starts_with(**month)).map(|month| month.len());
        let at = if bytes.first()?.is_ascii_digit() { 0 } else { month()? };
        let colon = skip(at, |byte| matches!(byte, b'0'..=b'9' | b'-' | b'/' | b'T' | b' '));
        let hour = colon.checked_sub(2).filter(|&hour| hour <= at + 11)?;
        let [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9', after @ ..] =
            &bytes[hour..]
        else {
            return None;
        };
        let fraction = hour + 8;
        let zone = match after {
            [b'.', b'0'..=b'9', ..] => skip(fraction + 1, |byte| byte.is_ascii_digit()),
            [b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => fraction + FRACTION_BYTES,
            _ => fraction,
        };
        let end = match &bytes[zone..] {
            [b'Z', ..] => zone + 1,
            [b'+' | b'-', b'0'..=b'1', ..] => skip(zone + 1, |byte| matches!(byte, b'0'..=b'9' | b':')),
            _ => zone,
        };
        let rest = if inner.len() < line.len() { inner[end..].strip_prefix(']')? } else { &inner[end..] };
        let (date, clock) = inner[..fraction].split_at(hour);
        let stamp = Self { date, clock, fraction: &inner[fraction..zone], zone: &inner[zone..end] };
        Some((stamp, rest.strip_prefix([' ', '\t']).or(rest.is_empty().then_some(rest))?))
    }

    /// GitHub's and Azure's runners stamp each line to a tenth of a microsecond.
    pub fn is_runners(&self) -> bool {
        self.fraction.len() == 8 && self.zone == "Z"
    }
}

/// The stamp of each line, to the millisecond.
#[derive(Default)]
pub(super) struct Stamps {
    all: String,
    /// For each line, where its stamp ends in `all`.
    ends: Vec<u32>,
    /// The date or the year, and the zone, that all stamps so far share.
    shared: Option<(String, String)>,
}

impl Stamps {
    /// Adds the next line's.
    pub fn push(&mut self, stamp: Option<Stamp<'_>>) {
        if let Some(Stamp { date, clock, fraction, zone }) = stamp {
            let (shared_date, shared_zone) = self.shared.get_or_insert_with(|| (date.to_owned(), zone.to_owned()));
            if date != shared_date {
                let year = date.get(..5).filter(|year| year.ends_with(['-', '/']) && shared_date.starts_with(year));
                shared_date.truncate(year.map_or(0, str::len));
            }
            if zone != shared_zone {
                shared_zone.clear();
            }
            self.all.extend([date, clock, &fraction[..fraction.len().min(FRACTION_BYTES)], zone]);
        }
        self.ends.push(u32::try_from(self.all.len()).unwrap_or(u32::MAX));
    }

    /// The part that varies of the stamp of the line with this index; empty if the line has none.
    pub fn short(&self, line: usize) -> &str {
        let end = |line: usize| self.ends.get(line).map_or(0, |&end| end as usize);
        let (date, zone) = self.shared.as_ref().map_or((0, 0), |(date, zone)| (date.len(), zone.len()));
        self.all.get(line.checked_sub(1).map_or(0, end) + date..end(line).saturating_sub(zone)).unwrap_or_default()
    }

    /// In words, what `short` leaves out.
    pub fn left_out(&self) -> Vec<String> {
        let Some((date, zone)) = &self.shared else { return Vec::new() };
        let date = date.trim_end_matches(['T', ' ', '-', '/']);
        let parts = [(if date.len() == 4 { "year" } else { "date" }, date), ("zone", zone)].into_iter();
        parts.filter(|(_, part)| !part.is_empty()).map(|(name, part)| format!("the {name} {part}")).collect()
    }
}
