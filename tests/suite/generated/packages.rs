//! The types of the packages' options and of their report, in Python and in TypeScript.

use schemacap::unstable::settings::{Form, Job, OPTIONS};
use serde_json::Value;

use super::{assert_current, described};

const SOURCES: &str = "src/settings/options.rs and schemas/check.schema.json";
const OPTION_TYPES: [(&str, Job, &str); 8] = [
    ("ToolOptions", Job::Tool, "The options for one tool, under `tools`."),
    ("SchemaOptions", Job::Rewrite, "The options of `check` and `rewrite`."),
    ("CapOptions", Job::Cap, "The options of `cap`."),
    ("RetrieveOptions", Job::Retrieve, "The options of `retrieve`."),
    ("CompactOptions", Job::Compact, "The options of `compact`."),
    ("BudgetOptions", Job::Budget, "The options of `Budget`."),
    ("AgentOptions", Job::Agent, "The options of the line for an agent framework."),
    ("ProtectOptions", Job::Protect, "The options of `protect`."),
];

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Python,
    TypeScript,
}

struct Field {
    name: String,
    kind: String,
    help: Option<String>,
    is_required: bool,
}

struct Record {
    name: String,
    help: &'static str,
    fields: Vec<Field>,
}

impl Language {
    fn pick(self, python: &str, typescript: &str) -> String {
        if self == Self::Python { python } else { typescript }.to_owned()
    }

    fn literals(self, values: &[Value]) -> String {
        let values: Vec<String> = values.iter().map(Value::to_string).collect();
        self.pick(&format!("Literal[{}]", values.join(", ")), &values.join(" | "))
    }

    fn option_type(self, form: Form) -> String {
        match form {
            Form::Switch => self.pick("bool", "boolean"),
            Form::Number(_) | Form::Percent => self.pick("int", "number"),
            Form::Time => self.pick("str | float", "string | number"),
            Form::Age | Form::Text(_) | Form::Name => self.pick("str", "string"),
            Form::Choice(words) => self.literals(&Vec::from_iter(words.iter().map(|word| Value::from(*word)))),
            Form::Path(_) => self.pick("str | PathLike[str]", "string"),
            Form::Paths | Form::Profiles => {
                self.pick("str | PathLike[str] | Sequence[str | PathLike[str]]", "string | readonly string[]")
            }
            Form::Texts(_) | Form::Globs | Form::Rules | Form::Command => {
                self.pick("str | Sequence[str]", "string | readonly string[]")
            }
            Form::Json => self.pick("Mapping[str, object]", "object"),
            Form::Severities => self.pick("Mapping[str, str]", "Record<string, string>"),
            Form::Tools => self.pick("Mapping[str, ToolOptions]", "Record<string, ToolOptions>"),
        }
    }

    /// The type of a value of the report. Each object in it joins `records`, after those that it uses.
    fn report_type(self, key: &str, schema: &Value, records: &mut Vec<Record>) -> String {
        let as_list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        if let Some(values) = schema.get("enum").or(schema.get("const")) {
            return self.literals(&as_list(values));
        }
        let of_kind = |kind: Value| match kind.as_str().unwrap() {
            "string" => self.pick("str", "string"),
            "integer" => self.pick("int", "number"),
            "number" => self.pick("float", "number"),
            "boolean" => self.pick("bool", "boolean"),
            "null" => self.pick("None", "null"),
            "array" => {
                let item = self.report_type(key, &schema["items"], records);
                self.pick(&format!("list[{item}]"), &format!("{item}[]"))
            }
            _ => self.report_record(key, schema, records),
        };
        as_list(&schema["type"]).into_iter().map(of_kind).collect::<Vec<_>>().join(" | ")
    }

    fn report_record(self, key: &str, schema: &Value, records: &mut Vec<Record>) -> String {
        let (name, help) = match key {
            "" => ("Report", "What `check` returns, and `schemacap check --format json` prints."),
            "tools" => ("Measurement", "The size of one tool's input schema."),
            "depths" => ("Depths", "A depth by each count. A recursive schema has none."),
            "findings" => ("Finding", "A rule that a tool breaks, or the whole list."),
            key => panic!("give the objects under `{key}` a name here"),
        };
        let field = |(key, property): (&String, &Value)| Field {
            name: key.clone(),
            kind: self.report_type(key, property, records),
            help: property["description"].as_str().map(str::to_owned),
            is_required: schema["required"].as_array().unwrap().contains(&key.as_str().into()),
        };
        // Only the command `doctor` reports servers.
        let fields =
            schema["properties"].as_object().unwrap().iter().filter(|(key, _)| *key != "servers").map(field).collect();
        records.push(Record { name: name.to_owned(), help, fields });
        name.to_owned()
    }

    fn records(self) -> Vec<Record> {
        let options = |(name, job, help): (&str, Job, &'static str)| {
            let fields = OPTIONS.iter().filter(|option| option.serves(&[job])).map(|option| Field {
                name: self.pick(option.name, &option.camel_case()),
                kind: self.option_type(option.form),
                help: Some(described(option)),
                is_required: false,
            });
            Record { name: name.to_owned(), help, fields: fields.collect() }
        };
        let mut records = Vec::from(OPTION_TYPES.map(options));
        let report = serde_json::from_str(include_str!("../../../schemas/check.schema.json")).unwrap();
        self.report_type("", &report, &mut records);
        records
    }
}

fn python_class(head: &str, help: &str, fields: &[&Field]) -> String {
    let field = |field: &&Field| {
        let help = field.help.as_ref().map(|help| format!("    \"\"\"{help}\"\"\"\n")).unwrap_or_default();
        format!("    {}: {}\n{help}", field.name, field.kind)
    };
    format!("\n\nclass {head}:\n    \"\"\"{help}\"\"\"\n\n{}", fields.iter().map(field).collect::<String>())
}

#[test]
fn the_python_types_are_current() {
    let mut text = format!(
        "\"\"\"The options and the report. Generated from {SOURCES}.\"\"\"\n\n\
         from collections.abc import Mapping, Sequence\nfrom os import PathLike\nfrom typing import Literal, TypedDict\n"
    );
    for Record { name, help, fields } in Language::Python.records() {
        // Python 3.10 has no `NotRequired`.
        text += &match fields.iter().partition::<Vec<_>, _>(|field| field.is_required) {
            (required, optional) if optional.is_empty() => python_class(&format!("{name}(TypedDict)"), help, &required),
            (required, optional) if required.is_empty() => {
                python_class(&format!("{name}(TypedDict, total=False)"), help, &optional)
            }
            (required, optional) => {
                python_class(&format!("_{name}(TypedDict)"), "The fields that are always there.", &required)
                    + &python_class(&format!("{name}(_{name}, total=False)"), help, &optional)
            }
        };
    }
    assert_current("bindings/python/schemacap/_types.py", &text);
}

#[test]
fn the_typescript_types_are_current() {
    let mut text = format!(
        "// The options and the report. Generated from {SOURCES}.\n\nexport interface Warnings {{\n  \
         /** Is told what could not be fixed or stored. Default: `console.warn`. */\n  \
         onWarning?: (warning: string) => void;\n}}\n"
    );
    for Record { name, help, fields } in Language::TypeScript.records() {
        let head = match name.as_str() {
            // `protect` takes one more option, which JavaScript alone reads.
            "ProtectOptions" => "SharedProtectOptions extends Warnings".to_owned(),
            name if name.ends_with("Options") && name != "ToolOptions" => format!("{name} extends Warnings"),
            name => name.to_owned(),
        };
        text += &format!("\n/** {help} */\nexport interface {head} {{\n");
        for Field { name, kind, help, is_required } in fields {
            text += &help.map(|help| format!("  /** {help} */\n")).unwrap_or_default();
            text += &format!("  {name}{}: {kind};\n", if is_required { "" } else { "?" });
        }
        text += "}\n";
    }
    assert_current("bindings/node/js/generated.ts", &text);
}
