name: rcp-check
description: Check an MLPerf Training submission, annotate its findings and put its scores in the job summary
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: What to check, one path a line
    default: results
  ruleset:
    description: The round, such as 6.1; inferred if empty
    default: ""
  deny:
    description: Finding codes that fail the job, separated by commas
    default: official-checker-differs
  allow:
    description: Finding codes to let pass, separated by commas; these win over `deny`
    default: ""
  strict:
    description: Fail on warnings too
    default: "false"
  no-config:
    description: Ignore rcp-check.toml, so that a pull request cannot narrow its own check
    default: "false"
  output:
    description: Report files to write, one a line, such as report.sarif or report.html
    default: ""

runs:
  using: composite
  steps:
    - name: Install rcp-check unless it is on the PATH
      shell: bash
      run: |
        if ! command -v rcp-check >/dev/null; then
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/rcp-check"
          echo "$RUNNER_TEMP/rcp-check/bin" >>"$GITHUB_PATH"
        fi
    - name: Check
      shell: bash
      env:
        CHECK_PATHS: ${{ inputs.path }}
        RULESET: ${{ inputs.ruleset }}
        DENY: ${{ inputs.deny }}
        ALLOW: ${{ inputs.allow }}
        STRICT: ${{ inputs.strict }}
        NO_CONFIG: ${{ inputs.no-config }}
        OUTPUTS: ${{ inputs.output }}
      run: |
        summary="$RUNNER_TEMP/rcp-check-summary.md"
        rm -f "$summary"
        arguments=(--format github --output "$summary")
        [ -z "$RULESET" ] || arguments+=(--ruleset "$RULESET")
        [ "$STRICT" != true ] || arguments+=(--strict)
        [ "$NO_CONFIG" != true ] || arguments+=(--no-config)
        allowed=" ${ALLOW//[,$'\n']/ } "
        for code in $allowed; do arguments+=(--allow "$code"); done
        for code in ${DENY//,/ }; do [[ $allowed == *" $code "* ]] || arguments+=(--deny "$code"); done
        while IFS= read -r file; do [ -z "$file" ] || arguments+=(--output "$file"); done <<<"$OUTPUTS"
        arguments+=(--)
        while IFS= read -r path; do [ -z "$path" ] || arguments+=("$path"); done <<<"$CHECK_PATHS"
        status=0
        rcp-check check "${arguments[@]}" || status=$?
        [ ! -f "$summary" ] || cat "$summary" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
