//! Caps the texts of `resources/read`, under `--cap-resources`.

use super::requests::Call;
use super::results::{APP_SCHEME, Bound};
use super::session::Session;
use crate::cap::Limit;
use crate::client::ResultShape;
use crate::json::splice;
use crate::mcp::message::Fields;

impl Session {
    /// `None` if `result` passes as it is. The texts share the limit, and everything else stays.
    pub(super) fn cap_resource(&self, result: &str, call: &Call) -> Option<String> {
        let capper = self.cappers.default.as_ref()?;
        let contents = Fields::of_object(result)?.list("contents")?;
        let is_for_model = |item: &&Fields<'_>| !item.string("uri").is_some_and(|uri| uri.starts_with(APP_SCHEME));
        let (for_model, size) =
            (contents.iter().filter(is_for_model), |text: &str| capper.options.tokenizer.count(text));
        let mut texts: Vec<_> = for_model.filter_map(|item| Some((item.span_of("text")?, item.raw("text")?))).collect();

        let mut left = match self.bound(capper, call, ResultShape::default(), None)? {
            Bound::Given(limit) => {
                let payloads = contents.iter().filter_map(|item| item.span_of("text").or(item.span_of("blob")));
                let rest = splice(result, &payloads.map(|span| (span, String::new())).collect::<Vec<_>>());
                limit.less(size(&rest), rest.len())
            }
            Bound::OfClient(limit) => Limit::of(limit.tokens, limit.bytes.into_iter().chain(limit.characters).min())?,
        };
        // The shortest go first, so that what they leave is shared by the others.
        texts.sort_by_key(|(_, text)| text.len());
        let (count, mut edits) = (texts.len(), Vec::new());
        for (done, (span, text)) in texts.into_iter().enumerate() {
            let capped = capper.json_in_budget(text.as_bytes(), left.divided_by(count - done), false).ok();
            let cut = capped.and_then(|capped| self.finish(capped, text.len(), call));
            let sent = cut.as_deref().unwrap_or(text);
            left = left.less(left.tokens.map_or(0, |_| size(sent)), sent.len());
            edits.extend(cut.map(|cut| (span, cut)));
        }
        edits.sort_by_key(|(span, _)| span.start);
        (!edits.is_empty()).then(|| splice(result, &edits))
    }
}
