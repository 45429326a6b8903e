- id: schemacap-check
  name: schemacap check
  description: Report MCP tool schemas that a model provider would refuse.
  entry: schemacap check --skip-unknown
  language: rust
  files: (?i)\.(json|jsonl|ndjson|snap)$
  require_serial: true

- id: schemacap-check-server
  name: schemacap check --live
  description: Start the server that schemacap.toml names, and report the schemas that a model provider would refuse.
  entry: schemacap check --live
  language: rust
  pass_filenames: false

- id: schemacap-rewrite
  name: schemacap rewrite
  description: Widen MCP tool schemas that a model provider would refuse.
  entry: schemacap rewrite --in-place --prove --skip-unknown
  language: rust
  files: (?i)\.(json|jsonl|ndjson)$
  require_serial: true
