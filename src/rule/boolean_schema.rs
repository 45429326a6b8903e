use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::walk;
use crate::widen::{Draft, Facts};

pub(super) const RULE: Rule = Rule {
    id: "boolean-schema",
    summary: "A subschema is `true` or `false`",
    why: "The official TypeScript client loses all tools over a boolean among the arguments, and some providers \
        refuse one elsewhere. `additionalProperties` is exempt.",
    before: r#"{"a": true}"#,
    after: r#"{"a": {}}"#,
    configure: lint::node::<BooleanSchema>,
};

#[derive(Debug, Deserialize)]
struct BooleanSchema {
    /// The keywords under which a boolean is refused. With none, only the arguments count.
    #[serde(default)]
    keywords: Vec<String>,
}

impl NodeLint for BooleanSchema {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let mut found = None;
        walk::subschemas(node, |step, child| {
            let counts = if self.keywords.is_empty() {
                is_root && step.keyword == "properties"
            } else {
                self.keywords.iter().any(|listed| listed == step.keyword)
            };
            if counts && found.is_none() && matches!(child, Json::Bool(_)) {
                found = Some(Violation::at(
                    walk::pointer_of(&[step]),
                    format!("a schema in `{}` is a boolean", step.keyword),
                ));
            }
        });
        found
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, _: &Context<'_, 'a>) {
    let Some(value) = draft.node.get(keyword).cloned() else { return };
    let mut wider = false;
    let mut respell = |child: &Json<'a>| match child {
        Json::Bool(true) => Json::empty(),
        Json::Bool(false) => {
            wider = true;
            Json::fields([("description", Json::string("No value is valid here."))])
        }
        _ => child.clone(),
    };
    let respelled = if value.levels() == 0 { respell(&value) } else { value.map_children(|_, child| respell(child)) };
    draft.note(keyword, "respelled");
    draft.set(keyword, respelled);
    draft.answer(keyword, Facts { wider, lost_annotations: false });
}
