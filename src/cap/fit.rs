//! Cuts one result to its bounds, and adds the notice.

use std::mem;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::bounds::{Attempt, ResultBounds, shown_text};
use super::content;
use super::guide::Guide;
use super::limit::Limit;
use super::media::{self, Media};
use super::notice::{Placement, Retrieval, opened};
use super::omissions::{Omissions, Rest};
use super::output_schema::OutputSchema;
use super::shrink::Shrinker;
use crate::json::Json;
use crate::preview::failure::Detector;
use crate::preview::source::Preview;
use crate::preview::text::Previewer;
use crate::schema::Schema;
use crate::store::{cursor, reading, view};

/// Below this allowance the notice leaves out its details, and is so near the start that no opening line is needed.
const DETAIL_BYTES: usize = 600;
/// With less text than this before it, the notice opens a result well enough.
const OPENING_TEXT_BYTES: usize = 200;

/// One result to be cut.
#[derive(Clone, Copy)]
pub(crate) struct CutJob<'j> {
    pub bounds: ResultBounds,
    /// `None` leaves failure lines to chance.
    pub detector: Option<&'j Detector>,
    /// It is set once the original is stored, which another thread may still be doing.
    pub retrieval: &'j OnceLock<Retrieval>,
    /// The budget of its reply is gone.
    pub is_spent: bool,
}

/// A cut value.
pub(super) struct Fitted {
    /// As it is sent.
    pub text: String,
    /// As it is counted, without the data of media.
    pub counted: String,
    pub breaks_schema: bool,
}

/// How the data of a result is cut.
#[derive(Clone, Copy)]
struct Way<'w, 'g> {
    guide: &'w Guide<'g>,
    placement: Placement,
    items_only: bool,
    /// Whether the data keeps nothing that it may lose.
    bare: bool,
}

impl CutJob<'_> {
    pub fn text(&self, text: &str) -> String {
        if let Some(data) = reading::inner_json(text) {
            // Retrieval counts the lines of the text as it was written, so a string's lines go by its pointer.
            return self.numbered_json(&data, &Media::default(), None, false, FxHashMap::default()).text;
        }
        let previewer = Previewer::new(text, self.detector, 1);
        let notice = |kept: usize, omissions: &Omissions| match self.is_spent {
            true => self.retrieval.wait().spent_notice() + "\n",
            false => self.retrieval.wait().notice(kept, text.len(), omissions, false) + "\n",
        };
        let found = self.bounds.search(text.len(), |allowance| {
            let Preview { text: preview, rest } = previewer.preview(text, allowance);
            let rests = Vec::from_iter(rest.map(|position| Rest { pointer: None, position }));
            let omissions = Omissions { rests, ..Omissions::default() };
            let separator = if preview.ends_with('\n') { "" } else { "\n" };
            let opening =
                if allowance >= DETAIL_BYTES { self.retrieval.wait().opening() + "\n" } else { String::new() };
            let made = format!("{opening}{preview}{separator}{}", notice(preview.len(), &omissions));
            Attempt { load: self.bounds.load(&made, &made), made }
        });
        found.unwrap_or_else(|| notice(0, &Omissions::default()))
    }

    /// `value` is without the data in `media`.
    pub(super) fn json<'a>(
        &self,
        value: &Json<'a>,
        media: &Media<'a>,
        schema: Option<&OutputSchema>,
        is_error: bool,
    ) -> Fitted {
        let binary = match view::is_only_binary(value).then(|| self.retrieval.wait()) {
            Some(Retrieval::Tool(_, reference)) => Some(OnceLock::from(Retrieval::Binary(reference.clone()))),
            _ => None,
        };
        let job = CutJob { retrieval: binary.as_ref().unwrap_or(self.retrieval), ..*self };
        job.numbered_json(value, media, schema, is_error, view::first_lines(value))
    }

    /// `first_lines` has the number of each long text's first line, by the text's address.
    fn numbered_json<'a>(
        &self,
        value: &Json<'a>,
        media: &Media<'a>,
        schema: Option<&OutputSchema>,
        is_error: bool,
        first_lines: FxHashMap<usize, usize>,
    ) -> Fitted {
        let described = media::describe_binary(value);
        // Each layer borrows from the one before, so their number is fixed. Deeper JSON is cut as text.
        let first = view::inner_documents([&described]);
        let second = view::inner_documents(first.values());
        let third = view::inner_documents(second.values());
        let inner_json = first.iter().chain(&second).chain(&third).map(|(at, inner)| (*at, inner.clone())).collect();
        let mut cutter = Cutter {
            job: self,
            shrinker: Shrinker::new(self.detector, &inner_json, first_lines),
            blocks: &Schema::new(Json::parse(content::BLOCKS_SCHEMA).unwrap_or(Json::Null)),
            total: value.bytes(),
            is_error,
        };

        // A result that breaks its schema already is past our help.
        let schema = schema.filter(|schema| data_of(value).is_some_and(|data| schema.accepts(data)));
        let guide_text = schema.map_or(if is_error { content::ERROR_SCHEMA } else { "{}" }, |schema| &schema.text);
        let guide_schema = Schema::new(Json::parse(guide_text).unwrap_or(Json::Null));
        let (guide, free) = (Guide::new(&guide_schema), Guide::default());
        let plain = Way {
            guide: if is_error { &guide } else { &free },
            placement: Placement::Added,
            items_only: false,
            bare: false,
        };

        let valid = schema.and_then(|schema| {
            let is_valid = |(cut, _): &(Json<'_>, String)| data_of(cut).is_some_and(|data| schema.accepts(data));
            let placements = [Placement::Added, Placement::InCutString, Placement::Nowhere];
            let manners = [(false, false), (true, false), (false, true)].into_iter();
            let mut ways =
                manners.flat_map(|(items_only, bare)| placements.map(|placement| (placement, items_only, bare)));
            ways.find_map(|(placement, items_only, bare)| {
                cutter.fit(&described, Way { guide: &guide, placement, items_only, bare }).filter(is_valid)
            })
        });
        let breaks_schema = schema.is_some() && valid.is_none();
        let (cut, counted) = valid.or_else(|| cutter.fit(&described, plain)).unwrap_or_else(|| {
            let least = cutter.least(value);
            (least.clone(), least.compact())
        });
        let whole = media.put_back(&cut);
        Fitted { text: if whole.is(&cut) { counted.clone() } else { whole.compact() }, counted, breaks_schema }
    }
}

/// What an output schema is about.
fn data_of<'v, 'a>(value: &'v Json<'a>) -> Option<&'v Json<'a>> {
    if content::blocks(value).is_some() { value.get("structuredContent") } else { Some(value) }
}

/// A member of a result that stays at any limit.
fn is_flag(key: &str, value: &Json<'_>) -> bool {
    matches!(key, "isError" | "resultType") && value.bytes() <= 24
}

struct Cutter<'c, 'a> {
    job: &'c CutJob<'c>,
    shrinker: Shrinker<'c, 'a>,
    blocks: &'c Schema<'c>,
    total: usize,
    is_error: bool,
}

impl<'a> Cutter<'_, 'a> {
    fn fit(&mut self, value: &Json<'a>, way: Way<'_, '_>) -> Option<(Json<'a>, String)> {
        let (job, bounds) = (self.job, self.job.bounds);
        if bounds.each_copy.is_some() && content::blocks(value).is_some() {
            let cut = self.each_copy(value, way)?;
            let sent = cut.compact();
            if bounds.whole.admits(&sent, bounds.tokenizer) {
                return Some((cut, sent));
            }
        }
        bounds.search(value.bytes(), |allowance| {
            self.shrinker.omissions = Omissions::default();
            let cut = match content::blocks(value) {
                Some(_) => self.result(value, allowance, way),
                None => {
                    let data = self.data("", value, allowance, way);
                    // Clients show only the message of an error.
                    let message = data.get("message").filter(|message| self.is_error && message.as_str().is_some());
                    let data = message.map_or(data.clone(), |message| {
                        data.with("message", opened(message, &job.retrieval.wait().opening()))
                    });
                    let notice = self.notice(&data, &self.shrinker.omissions, allowance);
                    self.with_notice(&data, &notice, allowance, way)
                }
            };
            let sent = cut.compact();
            Attempt { load: bounds.json_load(&cut, &sent), made: (cut, sent) }
        })
    }

    /// Cuts `content` and `structuredContent` each by itself. A copy that fits, and every other member, stays as it is.
    fn each_copy(&mut self, result: &Json<'a>, way: Way<'_, '_>) -> Option<Json<'a>> {
        let bounds = ResultBounds { whole: Limit::default(), ..self.job.bounds };
        let (mut cut, mut data_notice) = (result.clone(), None);
        if let Some(data) = result.get("structuredContent").filter(|data| !bounds.admits_data(data)) {
            let (noted, notice) = bounds.search(data.bytes(), |allowance| {
                self.shrinker.omissions = Omissions::default();
                let kept = self.data("/structuredContent", data, allowance, way);
                let notice = self.notice_of(kept.bytes(), data.bytes(), &self.shrinker.omissions, allowance);
                let noted = self.with_notice(&kept, &notice, allowance, way);
                let unplaced = noted.is(&kept).then_some(notice);
                Attempt { load: bounds.copy_load(&noted.compact()), made: (noted, unplaced) }
            })?;
            (cut, data_notice) = (cut.with("structuredContent", noted), notice);
        }

        // `content` carries the notice that the data has no place for, and tells of media that were left out.
        let blocks = result.get("content")?;
        let is_described = blocks.source().is_none() && blocks.items().iter().any(|block| block.origin().is_empty());
        let notice = data_notice
            .or_else(|| is_described.then(|| self.notice_of(result.bytes(), self.total, &Omissions::default(), 0)));
        let whole: Vec<_> = blocks.items().iter().cloned().chain(notice.as_deref().map(content::text_block)).collect();
        if bounds.admits_blocks(&whole) {
            return Some(if notice.is_some() { cut.with("content", Json::array(whole)) } else { cut });
        }
        let blocks = bounds.search(blocks.bytes(), |allowance| {
            self.shrinker.omissions = Omissions::default();
            let kept = self.shrink("/content", blocks, allowance, &Guide::new(self.blocks));
            let notice = self.notice_of(kept.bytes(), blocks.bytes(), &self.shrinker.omissions, allowance);
            let made = self.noted_blocks(&kept, &notice, allowance);
            Attempt { load: bounds.copy_load(&shown_text(made.items())), made }
        })?;
        Some(cut.with("content", blocks))
    }

    fn noted_blocks(&self, blocks: &Json<'a>, notice: &str, allowance: usize) -> Json<'a> {
        let blocks = if allowance >= DETAIL_BYTES { self.with_opening(blocks) } else { blocks.items().to_vec() };
        Json::array(blocks.into_iter().chain([content::text_block(notice)]))
    }

    fn notice(&self, kept: &Json<'a>, omissions: &Omissions, allowance: usize) -> String {
        self.notice_of(kept.bytes(), self.total, omissions, allowance)
    }

    fn notice_of(&self, kept: usize, total: usize, omissions: &Omissions, allowance: usize) -> String {
        if self.job.is_spent {
            return self.job.retrieval.wait().spent_notice();
        }
        self.job.retrieval.wait().notice(kept, total, omissions, allowance >= DETAIL_BYTES)
    }

    /// An object has its notice first. Other data has it last, and so needs an opening.
    fn with_notice(&self, data: &Json<'a>, notice: &str, allowance: usize, way: Way<'_, '_>) -> Json<'a> {
        let opens = way.placement == Placement::Added && !data.is_object() && allowance >= DETAIL_BYTES;
        let data = way.placement.apply(data, notice);
        if opens { opened(&data, &self.job.retrieval.wait().opening()) } else { data }
    }

    /// The opening goes into the first block if that is text, and else before it.
    fn with_opening(&self, blocks: &Json<'a>) -> Vec<Json<'a>> {
        let (mut blocks, opening) = (blocks.items().to_vec(), self.job.retrieval.wait().opening());
        if blocks.iter().filter_map(content::text_of).map(str::len).sum::<usize>() < OPENING_TEXT_BYTES {
            return blocks;
        }
        match blocks.first().and_then(|first| Some((first, first.get("text")?))) {
            Some((first, text)) => blocks[0] = first.with("text", opened(text, &opening)),
            None => blocks.insert(0, content::text_block(&opening)),
        }
        blocks
    }

    fn shrink(&mut self, at: &str, value: &Json<'a>, allowance: usize, guide: &Guide<'_>) -> Json<'a> {
        at.clone_into(&mut self.shrinker.at);
        self.shrinker.shrink(value, allowance, guide)
    }

    fn data(&mut self, at: &str, data: &Json<'a>, allowance: usize, way: Way<'_, '_>) -> Json<'a> {
        self.shrinker.items_only = way.items_only;
        let cut = self.shrink(at, data, if way.bare { 0 } else { allowance }, way.guide);
        self.shrinker.items_only = false;
        cut
    }

    fn result(&mut self, result: &Json<'a>, allowance: usize, way: Way<'_, '_>) -> Json<'a> {
        let others =
            result.retain(|key, value| !matches!(key, "content" | "structuredContent") && !is_flag(key, value));
        let blocks = result.get("content").cloned().unwrap_or(Json::Null);
        let data = result.get("structuredContent");
        let needed = blocks.bytes() + data.map_or(0, Json::bytes);
        let for_cursors = Some(cursor::needed_bytes(&others)).filter(|&bytes| bytes <= allowance).unwrap_or(0);
        let others_budget = allowance.saturating_sub(needed).max(allowance / 4).max(for_cursors);
        let others = self.shrink("", &others, others_budget, &Guide::default());
        let lost_from_others = mem::take(&mut self.shrinker.omissions);

        // Each copy gets half, and what the other does not need.
        let budget = allowance.saturating_sub(others.bytes());
        let data_budget = budget - blocks.bytes().min(budget / 2);
        let data = data.map(|data| self.data("/structuredContent", data, data_budget, way));
        let lost_from_data = mem::take(&mut self.shrinker.omissions);
        let blocks_budget = budget.saturating_sub(data.as_ref().map_or(0, Json::bytes));
        let blocks = self.shrink("/content", &blocks, blocks_budget, &Guide::new(self.blocks));
        let lost_from_blocks = mem::take(&mut self.shrinker.omissions);

        let assemble = |blocks: Json<'a>, data: Option<Json<'a>>| {
            let members = result.members().iter().filter_map(|(key, value)| {
                let value = match key.as_str() {
                    "content" => blocks.clone(),
                    "structuredContent" => data.clone()?,
                    name if is_flag(name, value) => value.clone(),
                    name => others.get(name)?.clone(),
                };
                Some((key.clone(), value))
            });
            result.with_members(members.collect())
        };
        // Each copy's notice tells what that copy lost. A copy that is whole tells of another part.
        let kept = assemble(blocks.clone(), data.clone());
        let is_whole = |key: &str| kept.get(key).map(Json::bytes) == result.get(key).map(Json::bytes);
        let notice_for = |keys: [(&str, &Omissions); 2]| {
            let lost = keys.into_iter().find(|(key, _)| !is_whole(key)).map_or(&lost_from_others, |(_, lost)| lost);
            self.notice(&kept, lost, allowance)
        };
        let [of_blocks, of_data] = [("content", &lost_from_blocks), ("structuredContent", &lost_from_data)];
        let (notice, data_notice) = (notice_for([of_blocks, of_data]), notice_for([of_data, of_blocks]));
        assemble(
            self.noted_blocks(&blocks, &notice, allowance),
            data.map(|data| {
                if data.levels() == 0 && data.bytes() < 32 {
                    data
                } else {
                    self.with_notice(&data, &data_notice, allowance, way)
                }
            }),
        )
    }

    /// The notice alone, for a value of which nothing can be cut down, such as one endless number.
    fn least(&mut self, value: &Json<'a>) -> Json<'a> {
        let emptied = |value: &Json<'a>| match value {
            Json::Object(_) => Json::empty(),
            Json::Array(_) => Json::array([]),
            _ => Json::string(""),
        };
        let notice = self.notice(&Json::empty(), &Omissions::default(), 0);
        if content::blocks(value).is_none() {
            return Placement::Added.apply(&emptied(value), &notice);
        }
        let kept = value.retain(|key, value| key == "structuredContent" || is_flag(key, value));
        let kept = kept.with("content", Json::array([content::text_block(&notice)]));
        let with = |placement: Placement| {
            kept.map_children(|key, value| match key {
                Some("structuredContent") => placement.apply(&emptied(value), &notice),
                _ => value.clone(),
            })
        };
        // A long name for the retrieval tool may leave enough bytes for only one notice.
        Some(with(Placement::Added))
            .filter(|least| self.job.bounds.json_load(least, &least.compact()) <= 1.0)
            .unwrap_or_else(|| with(Placement::Nowhere))
    }
}
