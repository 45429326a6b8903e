use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "ref-location",
    summary: "A reference leads elsewhere than `$defs`",
    why: "The rewrite puts the target in `$defs`.",
    before: r##"{"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}}"##,
    after: r##"{"a": {"type": "string"}, "b": {"$ref": "#/$defs/a"}}"##,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let reference = node.get_str("$ref").filter(|reference| *reference != "#" && !reference.starts_with("#/$defs/"))?;
    Some(Breach::on("$ref", format!("the reference `{reference}` must be `#` or start with `#/$defs/`")))
}
