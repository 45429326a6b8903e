//! What is known of a value that the old schema accepts.

use crate::json::Json;
use crate::schema::keyword;
use crate::schema::{Dialect, Schema, Types, listed_values};

/// Knowing less is always safe, so facts past this many are let go.
const MAX_FACTS: usize = 64;

#[derive(Clone)]
pub(super) struct Case<'s, 'a> {
    schema: &'s Schema<'a>,
    /// Every schema that the value is known to satisfy.
    pub known: Vec<Json<'a>>,
    /// Those among them whose keywords count.
    facts: Vec<Json<'a>>,
    /// Their `anyOf` and `oneOf` lists that have not been split yet.
    unions: Vec<Json<'a>>,
    pub types: Types,
}

impl<'s, 'a> Case<'s, 'a> {
    pub fn of(schema: &'s Schema<'a>, nodes: &[Json<'a>]) -> Self {
        let mut case = Self { schema, known: Vec::new(), facts: Vec::new(), unions: Vec::new(), types: Types::ALL };
        nodes.iter().for_each(|node| case.learn(node));
        case
    }

    pub fn of_one(schema: &'s Schema<'a>, node: &Json<'a>) -> Self {
        Self::of(schema, std::slice::from_ref(node))
    }

    pub fn and(&self, node: &Json<'a>) -> Self {
        let mut case = self.clone();
        case.learn(node);
        case
    }

    fn learn(&mut self, node: &Json<'a>) {
        let dialect = self.schema.dialect;
        if matches!(node, Json::Bool(false)) {
            self.types = Types::NONE;
        }
        // A type's name in the place of a schema can only mean that type.
        self.types = self.types & node.as_str().and_then(Types::named).unwrap_or(Types::ALL);
        let foreign = Dialect::declared(node).is_some_and(|own| own != dialect);
        if !node.is_object()
            || foreign
            || self.known.len() >= MAX_FACTS
            || self.known.iter().any(|known| known.is(node))
        {
            return;
        }
        self.known.push(node.clone());
        if let Some(target) = self.schema.target(node) {
            self.learn(&target.node);
        }
        if !(dialect.ref_hides_siblings() && node.has("$ref")) {
            self.facts.push(node.clone());
            self.types = self.types & Types::allowed(node, dialect);
            self.unions.extend(
                ["anyOf", "oneOf"]
                    .into_iter()
                    .filter_map(|name| node.get(name))
                    .filter(|union| !union.items().is_empty())
                    .cloned(),
            );
            node.get_items("allOf").iter().for_each(|part| self.learn(part));
        }
    }

    /// Tells this case from all others while its schemas live.
    pub fn key(&self) -> (Vec<usize>, Types) {
        // A reference says nothing that its target does not, so all that lead to one target are one case.
        let says_more = |fact: &&Json<'a>| fact.keys().any(|name| name != "$ref" && keyword::lookup(name).asserts());
        let is_unfollowed = |node: &&Json<'a>| {
            node.has("$ref")
                && !self.schema.target(node).is_some_and(|target| self.known.iter().any(|known| known.is(&target.node)))
        };
        let telling = self.facts.iter().filter(says_more).chain(self.known.iter().filter(is_unfollowed));
        (telling.chain(&self.unions).map(Json::id).collect(), self.types)
    }

    pub fn facts(&self) -> &[Json<'a>] {
        &self.facts
    }

    pub fn dialect(&self) -> Dialect {
        self.schema.dialect
    }

    /// The value of a keyword in each fact that has it.
    pub fn all<'c>(&'c self, name: &'c str) -> impl Iterator<Item = &'c Json<'a>> {
        let live = keyword::lookup(name).exists_in(self.schema.dialect);
        self.facts.iter().filter(move |_| live).filter_map(move |fact| fact.get(name))
    }

    /// The cases of the first union, of which one holds.
    pub fn split(&self) -> Option<impl Iterator<Item = Self> + use<'s, 'a>> {
        let mut rest = self.clone();
        let union = (!rest.unions.is_empty()).then(|| rest.unions.remove(0))?;
        Some((0..union.items().len()).map(move |index| rest.and(&union.items()[index])))
    }

    pub fn only(&self, types: Types) -> Self {
        Self { types: self.types & types, ..self.clone() }
    }

    /// A list that holds every value of this case.
    pub fn values(&self) -> Option<Vec<Json<'a>>> {
        let few = [Json::Null, Json::Bool(true), Json::Bool(false)];
        let listed = self
            .facts
            .iter()
            .filter_map(|fact| listed_values(fact, self.schema.dialect))
            .min_by_key(|values| values.len());
        let values = listed.or((Types::NULL | Types::BOOLEAN).contains(self.types).then_some(&few[..]))?;
        Some(values.iter().filter(|value| self.types.overlaps(Types::of_value(value))).cloned().collect())
    }

    /// Each once, in order.
    pub fn required(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.all("required").flat_map(Json::items).filter_map(Json::as_str).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn named_properties(&self) -> impl Iterator<Item = &str> {
        self.all("properties").flat_map(Json::keys)
    }

    pub fn property(&self, name: &str) -> Self {
        let schemas: Vec<Json<'a>> = self.facts.iter().filter_map(|fact| property_of(fact, name)).collect();
        Self::of(self.schema, &schemas)
    }

    pub fn tuple_length(&self) -> usize {
        self.facts.iter().map(|fact| self.schema.dialect.items_of(fact).0.len()).max().unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Self {
        let past_the_end = self.all("maxItems").filter_map(Json::as_f64).any(|most| most <= index as f64);
        let schemas = self.facts.iter().filter_map(|fact| item_of(fact, index, self.schema.dialect));
        Self::of(self.schema, &schemas.cloned().chain(past_the_end.then_some(Json::Bool(false))).collect::<Vec<_>>())
    }
}

/// A schema that a property satisfies if its object satisfies `node`.
pub(super) fn property_of<'a>(node: &Json<'a>, name: &str) -> Option<Json<'a>> {
    node.get("properties").and_then(|all| all.get(name)).cloned().or_else(|| other_property_of(node))
}

/// The same for a property that `node` does not name.
pub(super) fn other_property_of<'a>(node: &Json<'a>) -> Option<Json<'a>> {
    let other = node.get("additionalProperties")?.clone();
    // Either some pattern matches the name, or none does.
    Some(match node.get_members("patternProperties") {
        [] => other,
        patterns => Json::fields([("anyOf", Json::array(patterns.iter().map(|(_, it)| it.clone()).chain([other])))]),
    })
}

pub(super) fn item_of<'n, 'a>(node: &'n Json<'a>, index: usize, dialect: Dialect) -> Option<&'n Json<'a>> {
    let (tuple, rest) = dialect.items_of(node);
    tuple.get(index).or(rest)
}
