name: schemacap check
description: Annotate the MCP tool schemas that a model provider would refuse.

inputs:
  paths:
    description: Catalogs, or folders to search for them, one a line. Without any, the paths in schemacap.toml.
    default: ""
  server:
    description: The command that starts a server to check in place of paths, as a line of bash.
    default: ""
  live:
    description: With `true`, the server that schemacap.toml names is started and checked.
    default: "false"
  profile:
    description: The providers that must load the tools, as names or files with commas between them.
    default: ""
  max-depth:
    description: The most levels that a schema may have.
    default: ""
  args:
    description: Further arguments of `schemacap check`, one a line, such as --count=containers.
    default: ""

runs:
  using: composite
  steps:
    - name: Install schemacap
      shell: bash
      run: |
        # From here, the toolchain file of the project being checked does not choose the compiler.
        cd "$GITHUB_ACTION_PATH" || exit
        cargo install --locked --path . --root "$RUNNER_TEMP/schemacap"
        echo "$RUNNER_TEMP/schemacap/bin" >>"$GITHUB_PATH"

    - name: Check the schemas
      shell: bash
      # An expression inside the script would be read as code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_LIVE: ${{ inputs.live }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_MAX_DEPTH: ${{ inputs.max-depth }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        arguments=(check --format github)
        if [[ -n $INPUT_PROFILE ]]; then arguments+=("--profile=$INPUT_PROFILE"); fi
        if [[ -n $INPUT_MAX_DEPTH ]]; then arguments+=("--max-depth=$INPUT_MAX_DEPTH"); fi
        while read -r path; do
          case $path in
            "") ;;
            # A path must not pass for a flag, or for the `--` that starts a server.
            -*) arguments+=("./$path") ;;
            *) arguments+=("$path") ;;
          esac
        done <<<"${INPUT_PATHS//$'\r'/}"
        while read -r argument; do
          if [[ -n $argument ]]; then arguments+=("$argument"); fi
        done <<<"${INPUT_ARGS//$'\r'/}"
        if [[ $INPUT_LIVE == true ]]; then arguments+=(--live); fi
        if [[ -n $INPUT_SERVER ]]; then arguments+=(-- bash -c "$INPUT_SERVER"); fi
        schemacap "${arguments[@]}" </dev/null
