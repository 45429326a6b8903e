//! Brings a whole catalog under a budget of tokens.
//!
//! Each tool has two ladders, one for its schema and one for its description. All their steps are taken in one
//! order, the least loss and then the largest part first, until the catalog fits. Then each step for which
//! there is room after all is taken back. A tool's place in the list plays no part.

use std::cmp::Reverse;

use super::RewriteOptions;
use super::outcome::{Change, Size, ToolRewrite};
use super::plan::Plan;
use super::rungs::{self, Loss};
use super::tool::Edit;
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Field;
use crate::json::{Json, splice};
use crate::proof::{self, Verdict};
use crate::rule::MAX_CATALOG_TOKENS;
use crate::rule_set::RuleSet;
use crate::schema::{Count, Schema};
use crate::tokens::Tokenizer;

/// The parts are counted apart, so their sum is a little off, and a few tries correct that.
const MOST_TRIES: usize = 8;

/// One form of a schema or a description.
struct Form {
    loss: Loss,
    /// Of the steps with one loss, those with the greatest weight are taken first.
    weight: usize,
    tokens: usize,
    /// As it is written. For a description, before any mention of where the whole is.
    text: String,
    outcome: Option<ToolRewrite>,
}

struct Ladders<'c> {
    tool: &'c Tool,
    /// Those for the schema and for the description. Each starts with the form that the tool has.
    forms: [Vec<Form>; 2],
    /// What the description gains when the tool has lost anything, and its tokens.
    mention: (String, usize),
    /// The first description that has room for it.
    first_with_mention: usize,
}

const SCHEMA: usize = 0;
const DESCRIPTION: usize = 1;
type Choice = [usize; 2];

/// The text of `catalog` within `budget`, or as small as it gets. `outcomes` gain what was done to each tool.
pub(super) fn fit(
    catalog: &Catalog,
    budget: usize,
    rules: &RuleSet<'_>,
    count: Count,
    options: &RewriteOptions,
    outcomes: &mut [ToolRewrite],
) -> String {
    let ladders = catalog.map_tools(|tool| Ladders::of(catalog, tool, rules, count, options));
    let at_first = vec![[0, 0]; ladders.len()];
    let sum = |choices: &[Choice]| {
        ladders.iter().zip(choices).map(|(ladders, &choice)| ladders.tokens(choice)).sum::<usize>()
    };
    // Clients that reorder keys or respell numbers count a little differently.
    let goal = budget - budget / 500;
    let mut fixed = tokens(catalog, options).saturating_sub(sum(&at_first));
    let mut best = (catalog.text().to_owned(), at_first);
    for _ in 0..MOST_TRIES {
        let choices = choose(&ladders, goal.saturating_sub(fixed));
        let mut edits: Vec<Edit> =
            ladders.iter().zip(&choices).flat_map(|(ladders, &choice)| ladders.edits(choice)).collect();
        edits.sort_by_key(|(span, _)| span.start);
        let text = splice(catalog.text(), &edits);
        let tokens = Catalog::parse("", text.as_str()).map_or(0, |written| self::tokens(&written, options));
        let is_least = sum(&choices) + fixed > goal;
        fixed = (fixed + 1).max(tokens.saturating_sub(sum(&choices)));
        best = (text, choices);
        if tokens <= goal || is_least {
            break;
        }
    }
    for ((ladders, choice), outcome) in ladders.into_iter().zip(best.1).zip(outcomes) {
        ladders.record(choice, outcome);
    }
    best.0
}

/// The tokens of `catalog` as it will be served.
pub(super) fn tokens(catalog: &Catalog, options: &RewriteOptions) -> usize {
    let Some(served_as) = options.served_as else { return catalog.tokens() };
    let edits =
        catalog.map_tools(|tool| Some((tool.schema_span.clone()?, served_as(&catalog.schema_of(tool).compact())?)));
    catalog.with_text(splice(catalog.text(), &Vec::from_iter(edits.into_iter().flatten()))).tokens()
}

fn choose(ladders: &[Ladders<'_>], budget: usize) -> Vec<Choice> {
    let mut steps = Vec::new();
    for (index, tool) in ladders.iter().enumerate() {
        for (axis, forms) in tool.forms.iter().enumerate() {
            steps.extend(
                forms
                    .iter()
                    .enumerate()
                    .skip(1)
                    .map(|(rung, form)| (form.loss, Reverse(form.weight), &tool.tool.name, rung, index, axis)),
            );
        }
    }
    steps.sort();
    let mut choices = vec![[0, 0]; ladders.len()];
    let mut total: usize = ladders.iter().map(|tool| tool.tokens([0, 0])).sum();
    let mut go = |index: usize, axis: usize, from: usize, to: usize, total: &mut usize, most: usize| {
        let mut choice = choices[index];
        choice[axis] = to;
        let after = *total - ladders[index].tokens(choices[index]) + ladders[index].tokens(choice);
        if choices[index][axis] == from && after <= most.max(*total) {
            (choices[index], *total) = (choice, after);
        }
    };
    let mut taken = 0;
    for &(.., rung, index, axis) in &steps {
        if total <= budget {
            break;
        }
        go(index, axis, rung - 1, rung, &mut total, usize::MAX);
        taken += 1;
    }
    steps[..taken]
        .iter()
        .rev()
        .for_each(|&(.., rung, index, axis)| go(index, axis, rung, rung - 1, &mut total, budget));
    choices
}

impl<'c> Ladders<'c> {
    fn of(catalog: &Catalog, tool: &'c Tool, rules: &RuleSet<'_>, count: Count, options: &RewriteOptions) -> Self {
        let tokens = |value: &Json<'_>| {
            let text = value.compact();
            let served = options.served_as.filter(|_| value.is_object()).and_then(|served_as| served_as(&text));
            Tokenizer::default().count(&served.unwrap_or(text))
        };
        let form =
            |loss, weight, value: &Json<'_>, text, outcome| Form { loss, weight, tokens: tokens(value), text, outcome };
        let is_free = options.own_tool.as_ref() != Some(&tool.name) && !rules.is_exempt(tool, MAX_CATALOG_TOKENS);

        let original = Schema::new(catalog.schema_of(tool));
        let mut schemas = vec![form(Loss::Nothing, 0, &original.source, String::new(), None)];
        if let Some(span) = tool.schema_span.as_ref().filter(|_| is_free && original.root.is_object()) {
            let rules = rules.for_tool(tool, Field::InputSchema);
            let plan = Plan::for_smaller_forms(&rules, options, &original);
            for rung in rungs::of_schema(&plan, &original, options) {
                let mut outcome = ToolRewrite::unchanged(catalog.name(), &tool.name, Size::of(&original, count));
                outcome.record(Field::InputSchema, &original, &rung.form, count);
                let above =
                    schemas.last().map_or((Loss::Nothing, 0, 0), |above| (above.loss, above.weight, above.tokens));
                let weight = if rung.loss == Loss::Prose { rung.chars } else { above.2 };
                // A ladder's steps must come in its own order.
                let weight = if rung.loss == above.0 && schemas.len() > 1 { weight.min(above.1) } else { weight };
                let source = &rung.form.schema.source;
                schemas.push(form(rung.loss, weight, source, catalog.render(span.clone(), source), Some(outcome)));
            }
        }

        let rules = rules.for_tool(tool, Field::Description);
        let text = catalog.description_of(tool).and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();
        let mention = options.own_tool.as_ref().map(|_| format!("Full: schema://{}", tool.name)).unwrap_or_default();
        let shorter = rungs::of_description(if is_free { &text } else { "" });
        let shorter =
            shorter.into_iter().filter(|rung| rules.check_description(&joined(&rung.form, &mention)).is_empty());
        let shorter = shorter.map(|rung| form(rung.loss, rung.chars, &Json::string(&rung.form), rung.form, None));
        let descriptions: Vec<Form> =
            [form(Loss::Nothing, 0, &Json::string(&text), text.clone(), None)].into_iter().chain(shorter).collect();
        let first_with_mention =
            usize::from(descriptions.len() > 1 && !rules.check_description(&joined(&text, &mention)).is_empty());
        let mention_tokens = Tokenizer::default().count(&mention)
            + if tool.description_span.is_none() && !mention.is_empty() { 3 } else { 0 };
        Self { tool, forms: [schemas, descriptions], mention: (mention, mention_tokens), first_with_mention }
    }

    /// The schema, the description, and whether the tool has lost anything.
    fn at(&self, [schema, description]: Choice) -> (&Form, &Form, bool) {
        let is_poorer = description > 0 || self.forms[SCHEMA][schema].loss > Loss::Nothing;
        let description = if is_poorer { description.max(self.first_with_mention) } else { 0 };
        (&self.forms[SCHEMA][schema], &self.forms[DESCRIPTION][description], is_poorer)
    }

    fn tokens(&self, choice: Choice) -> usize {
        let (schema, description, is_poorer) = self.at(choice);
        schema.tokens + description.tokens + if is_poorer { self.mention.1 } else { 0 }
    }

    fn edits(&self, choice: Choice) -> Vec<Edit> {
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

    fn record(mut self, choice: Choice, outcome: &mut ToolRewrite) {
        if let Some(cut) = self.forms[SCHEMA][choice[SCHEMA]].outcome.take() {
            outcome.after = cut.after;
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

/// Proves each schema of `new` that the budget changed against the one in `old`, which has the same tools.
pub(super) fn prove(old: &Catalog, new: &Catalog, outcomes: &mut [ToolRewrite]) {
    for ((old_tool, new_tool), outcome) in old.tools.iter().zip(&new.tools).zip(outcomes) {
        if outcome.fixed.contains(&MAX_CATALOG_TOKENS.id) {
            let (verdict, _) =
                proof::compare(&Schema::new(old.schema_of(old_tool)), &Schema::new(new.schema_of(new_tool)));
            outcome.verdict = Some(if verdict == Verdict::Same { Verdict::Proved } else { verdict });
        }
    }
}
