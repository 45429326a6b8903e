//! OpenAI's o200k encoding, for counting only. Its tables are read in place, so nothing is loaded.

mod layout;
mod merge;
mod recent;
mod split;
mod tables;

/// The number of tokens in `text`, or some number above `most` as soon as it is clear that there are more.
pub fn count(text: &str, most: usize) -> usize {
    let (mut merger, mut recent) = (merge::Merger::default(), recent::Recent::for_text(text.len()));
    let (mut start, mut count) = (0, 0);
    while start < text.len() && count <= most {
        let end = split::piece_end(text, start);
        count += recent.count(&text.as_bytes()[start..], end - start, |piece| merger.count(piece));
        start = end;
    }
    count
}
