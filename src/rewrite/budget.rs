//! `CatalogBudget`: brings a whole catalog under a number of tokens.
//!
//! Each tool has two lists of ever smaller forms, one for its schema and one for its description. The moves down all
//! those lists are taken in one order, the least sacrifice and then the largest part first, until the catalog fits.
//! Then each move that was not needed after all is taken back. A tool's place in the catalog plays no part.

use std::cmp::Reverse;

use super::forms::{self, Sacrifice};
use super::options::RewriteOptions;
use super::outcome::{Change, Size, ToolRewrite};
use super::plan::Plan;
use super::self_check;
use super::tool::Edit;
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Field;
use crate::json::{Json, splice};
use crate::proof::Verdict;
use crate::rule::MAX_CATALOG_TOKENS;
use crate::rule_set::RuleSet;
use crate::schema::{Count, Schema};
use crate::tokens::Tokenizer;

/// The parts are counted apart, so their sum is a little off, and a few tries correct that.
const MAX_TRIES: usize = 8;

/// One form of a schema or a description.
struct Variant {
    sacrifice: Sacrifice,
    /// Of the moves with one sacrifice, those with the greatest weight are taken first.
    weight: usize,
    tokens: usize,
    /// As it is written. For a description, before any mention of where the whole is.
    text: String,
    outcome: Option<ToolRewrite>,
}

/// All the forms of one tool.
struct ToolForms<'c> {
    tool: &'c Tool,
    /// Those for the schema and for the description. Each list starts with the form that the tool has.
    forms: [Vec<Variant>; 2],
    /// What the description gains when the tool has lost anything, and its tokens.
    mention: (String, usize),
    /// The first description that is short enough to take the mention.
    first_with_mention: usize,
}

const SCHEMA: usize = 0;
const DESCRIPTION: usize = 1;
/// An index into each of a tool's two lists.
type Picks = [usize; 2];

pub(super) struct CatalogBudget<'b> {
    pub tokens: usize,
    /// The catalog before any rewrite, against which each new schema is checked.
    pub original: &'b Catalog,
    pub rules: &'b RuleSet<'b>,
    pub count: Count,
    pub options: &'b RewriteOptions,
}

impl CatalogBudget<'_> {
    /// `catalog` within the budget, or as small as it gets. `outcomes` gain what was done to each tool.
    pub fn fit(&self, catalog: Catalog, outcomes: &mut [ToolRewrite]) -> Catalog {
        if self.tokens_of(&catalog) <= self.tokens {
            return catalog;
        }
        let mut tools = catalog.map_tools(|tool| ToolForms::of(&catalog, tool, self));
        loop {
            let (written, choices) = self.write_best(&catalog, &tools);
            if self.confirm(&written, &choices, &mut tools, outcomes) {
                for ((forms, choice), outcome) in tools.into_iter().zip(choices).zip(outcomes) {
                    forms.record(choice, outcome);
                }
                return written;
            }
        }
    }

    fn write_best(&self, catalog: &Catalog, tools: &[ToolForms<'_>]) -> (Catalog, Vec<Picks>) {
        let sum = |choices: &[Picks]| tools.iter().zip(choices).map(|(tool, &it)| tool.tokens(it)).sum::<usize>();
        // Clients that reorder keys or respell numbers count a little differently.
        let goal = self.tokens - self.tokens / 500;
        let mut overhead = self.tokens_of(catalog).saturating_sub(sum(&vec![[0, 0]; tools.len()]));
        let mut tries = 0;
        loop {
            let choices = choose(tools, goal.saturating_sub(overhead));
            let mut edits: Vec<Edit> = tools.iter().zip(&choices).flat_map(|(tool, &it)| tool.edits(it)).collect();
            edits.sort_by_key(|(span, _)| span.start);
            let written = catalog.with_text(splice(catalog.text(), &edits));
            let (tokens, is_smallest) = (self.tokens_of(&written), sum(&choices) + overhead > goal);
            overhead = (overhead + 1).max(tokens.saturating_sub(sum(&choices)));
            tries += 1;
            if tokens <= goal || is_smallest || tries == MAX_TRIES {
                return (written, choices);
            }
        }
    }

    /// Puts each chosen schema through the self-check, and says whether all passed. One that fails is withdrawn.
    fn confirm(
        &self,
        written: &Catalog,
        choices: &[Picks],
        tools: &mut [ToolForms<'_>],
        outcomes: &mut [ToolRewrite],
    ) -> bool {
        let mut all_pass = true;
        let pairs = self.original.tools.iter().zip(&written.tools);
        for ((((old, new), choice), tool), outcome) in pairs.zip(choices).zip(tools).zip(outcomes) {
            let Some(chosen) = &mut tool.forms[SCHEMA][choice[SCHEMA]].outcome else { continue };
            let (old, new) = (Schema::new(self.original.schema_of(old)), Schema::new(written.schema_of(new)));
            match self_check::examine(&old, &new, self.options.prove) {
                Ok(verdict) => {
                    chosen.keep_true_changes(&old.source);
                    chosen.verdict = verdict.map(|it| if it == Verdict::Same { Verdict::Proved } else { it })
                }
                Err(defect) => {
                    outcome.warning = Some(defect.warning());
                    tool.forms[SCHEMA].remove(choice[SCHEMA]);
                    all_pass = false;
                }
            }
        }
        all_pass
    }

    /// The tokens of `catalog` as it will be served.
    fn tokens_of(&self, catalog: &Catalog) -> usize {
        let Some(served_as) = self.options.served_as else { return catalog.tokens() };
        let edits =
            catalog.map_tools(|tool| Some((tool.schema_span.clone()?, served_as(&catalog.schema_of(tool).compact())?)));
        catalog.with_text(splice(catalog.text(), &Vec::from_iter(edits.into_iter().flatten()))).tokens()
    }
}

fn choose(tools: &[ToolForms<'_>], budget: usize) -> Vec<Picks> {
    let mut moves = Vec::new();
    for (index, tool) in tools.iter().enumerate() {
        for (axis, forms) in tool.forms.iter().enumerate() {
            moves.extend(
                forms
                    .iter()
                    .enumerate()
                    .skip(1)
                    .map(|(to, form)| (form.sacrifice, Reverse(form.weight), &tool.tool.name, to, index, axis)),
            );
        }
    }
    moves.sort();
    let mut choices = vec![[0, 0]; tools.len()];
    let mut total: usize = tools.iter().map(|tool| tool.tokens([0, 0])).sum();
    let mut go = |index: usize, axis: usize, from: usize, to: usize, total: &mut usize, max_tokens: usize| {
        let mut choice = choices[index];
        choice[axis] = to;
        let after = *total - tools[index].tokens(choices[index]) + tools[index].tokens(choice);
        if choices[index][axis] == from && after <= max_tokens.max(*total) {
            (choices[index], *total) = (choice, after);
        }
    };
    let mut taken = 0;
    for &(.., to, index, axis) in &moves {
        if total <= budget {
            break;
        }
        go(index, axis, to - 1, to, &mut total, usize::MAX);
        taken += 1;
    }
    moves[..taken].iter().rev().for_each(|&(.., to, index, axis)| go(index, axis, to, to - 1, &mut total, budget));
    choices
}

impl<'c> ToolForms<'c> {
    fn of(catalog: &Catalog, tool: &'c Tool, budget: &CatalogBudget<'_>) -> Self {
        let CatalogBudget { rules, count, options, .. } = *budget;
        let tokens = |value: &Json<'_>| {
            let text = value.compact();
            let served = options.served_as.filter(|_| value.is_object()).and_then(|served_as| served_as(&text));
            Tokenizer::default().count(&served.unwrap_or(text))
        };
        let form = |sacrifice, weight, value: &Json<'_>, text, outcome| Variant {
            sacrifice,
            weight,
            tokens: tokens(value),
            text,
            outcome,
        };
        let is_free = options.own_tool.as_ref() != Some(&tool.name) && !rules.is_exempt(tool, MAX_CATALOG_TOKENS);

        let original = Schema::new(catalog.schema_of(tool));
        let mut schemas = vec![form(Sacrifice::Nothing, 0, &original.source, String::new(), None)];
        if let Some(span) = tool.schema_span.as_ref().filter(|_| is_free && original.root.is_object()) {
            let rules = rules.for_tool(tool, Field::InputSchema);
            let plan = Plan::for_smaller_forms(&rules, options, &original);
            for smaller in forms::of_schema(&plan, &original, options, budget.tokens) {
                let mut outcome = ToolRewrite::unchanged(catalog.name(), &tool.name, Size::of(&original, count));
                outcome.record(Field::InputSchema, &original, &smaller.form, count);
                let above = schemas
                    .last()
                    .map_or((Sacrifice::Nothing, 0, 0), |above| (above.sacrifice, above.weight, above.tokens));
                let weight = if smaller.sacrifice == Sacrifice::Prose { smaller.chars } else { above.2 };
                // The moves down one list must sort in the list's own order.
                let weight =
                    if smaller.sacrifice == above.0 && schemas.len() > 1 { weight.min(above.1) } else { weight };
                let source = &smaller.form.schema.source;
                schemas.push(form(
                    smaller.sacrifice,
                    weight,
                    source,
                    catalog.render(span.clone(), source),
                    Some(outcome),
                ));
            }
        }

        let rules = rules.for_tool(tool, Field::Description);
        let text = catalog.description_of(tool).and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();
        let mention = options.own_tool.as_ref().map(|_| format!("Full: schema://{}", tool.name)).unwrap_or_default();
        let shorter = forms::of_description(if is_free { &text } else { "" });
        let shorter =
            shorter.into_iter().filter(|smaller| rules.check_description(&joined(&smaller.form, &mention)).is_empty());
        let shorter = shorter
            .map(|smaller| form(smaller.sacrifice, smaller.chars, &Json::string(&smaller.form), smaller.form, None));
        let descriptions: Vec<Variant> = [form(Sacrifice::Nothing, 0, &Json::string(&text), text.clone(), None)]
            .into_iter()
            .chain(shorter)
            .collect();
        let first_with_mention =
            usize::from(descriptions.len() > 1 && !rules.check_description(&joined(&text, &mention)).is_empty());
        let mention_tokens = Tokenizer::default().count(&mention)
            + if tool.description_span.is_none() && !mention.is_empty() { 3 } else { 0 };
        Self { tool, forms: [schemas, descriptions], mention: (mention, mention_tokens), first_with_mention }
    }

    /// The schema, the description, and whether the tool has lost anything.
    fn at(&self, [schema, description]: Picks) -> (&Variant, &Variant, bool) {
        let is_poorer = description > 0 || self.forms[SCHEMA][schema].sacrifice > Sacrifice::Nothing;
        let description = if is_poorer { description.max(self.first_with_mention) } else { 0 };
        (&self.forms[SCHEMA][schema], &self.forms[DESCRIPTION][description], is_poorer)
    }

    fn tokens(&self, choice: Picks) -> usize {
        let (schema, description, is_poorer) = self.at(choice);
        schema.tokens + description.tokens + if is_poorer { self.mention.1 } else { 0 }
    }

    fn edits(&self, choice: Picks) -> Vec<Edit> {
        let (schema, description, is_poorer) = self.at(choice);
        let mut edits = Vec::from_iter(
            self.tool.schema_span.clone().filter(|_| choice[SCHEMA] > 0).map(|span| (span, schema.text.clone())),
        );
        let text = joined(&description.text, &self.mention.0);
        if is_poorer && text != self.forms[DESCRIPTION][0].text {
            let (text, end) = (Json::string(&text).compact(), self.tool.name_span.end);
            edits.push(
                self.tool
                    .description_span
                    .clone()
                    .map_or_else(|| (end..end, format!(r#","description":{text}"#)), |span| (span, text.clone())),
            );
        }
        edits
    }

    fn record(mut self, choice: Picks, outcome: &mut ToolRewrite) {
        if let Some(cut) = self.forms[SCHEMA][choice[SCHEMA]].outcome.take() {
            (outcome.after, outcome.verdict) = (cut.after, cut.verdict);
            outcome.absorb(cut);
        }
        if choice[DESCRIPTION] > 0 {
            outcome.record_whole(Change::of_field(Field::Description, "shortened"), &[]);
        }
        if choice != [0, 0] {
            outcome.add_fixed(MAX_CATALOG_TOKENS.id);
        }
    }
}

fn joined(description: &str, mention: &str) -> String {
    if description.is_empty() || mention.is_empty() {
        format!("{description}{mention}")
    } else {
        format!("{description} {mention}")
    }
}
