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
  description: Write a capped copy beside each catalog that a model provider would refuse.
  entry: schemacap rewrite --beside --prove --skip-unknown
  language: rust
  files: (?i)\.(json|jsonl|ndjson)$
  require_serial: true

# The same hooks for a schemacap that is installed already, which spares the compile.

- id: schemacap-check-system
  name: schemacap check
  description: Report MCP tool schemas that a model provider would refuse.
  entry: schemacap check --skip-unknown
  language: system
  files: (?i)\.(json|jsonl|ndjson|snap)$
  require_serial: true

- id: schemacap-check-server-system
  name: schemacap check --live
  description: Start the server that schemacap.toml names, and report the schemas that a model provider would refuse.
  entry: schemacap check --live
  language: system
  pass_filenames: false

- id: schemacap-rewrite-system
  name: schemacap rewrite
  description: Write a capped copy beside each catalog that a model provider would refuse.
  entry: schemacap rewrite --beside --prove --skip-unknown
  language: system
  files: (?i)\.(json|jsonl|ndjson)$
  require_serial: true
