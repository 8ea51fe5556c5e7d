name: challenge-grader
description: Verify Python challenges, or grade, check or submit a solution.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: grade, verify, check or submit.
    default: grade
  challenge:
    description: >-
      For grade, a challenge's folder or name. For verify, one a line; the default is every challenge in ./challenges.
    default: ""
  submission:
    description: For grade, a .py, .ipynb, .zip or folder. For check and submit, the work folder.
    default: .
  min-percent:
    description: For grade, check and submit, the step fails below this.
    default: "100"
  sandbox:
    description: For grade and verify, auto, docker or native.
    default: auto
  reports:
    description: For grade, FORMAT=PATH, one a line. All are in the student's view.
    default: ""
  packages:
    description: For check and the native sandbox, the challenge's packages, one a line.
    default: ""
  url:
    description: For submit, the course server.
    default: ""
  token:
    description: For submit, the student's token, from a secret.
    default: ""
  python-version:
    description: 3.11 or newer. For check and the native sandbox, give the challenge's python if it names one.
    default: "3.14"

outputs:
  status:
    description: From grade, graded, under_review, rejected or grader_error.
    value: ${{ steps.run.outputs.status }}
  score:
    description: From grade, the points earned. Empty unless the status is graded.
    value: ${{ steps.run.outputs.score }}
  score-so-far:
    description: From grade, the points earned without the disputed cases. Empty unless the status is under_review.
    value: ${{ steps.run.outputs.score-so-far }}
  max-score:
    description: From grade, the points that there are.
    value: ${{ steps.run.outputs.max-score }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # Inputs reach the shell as variables, never as part of its script. The checkout may be a student's,
    # so -I keeps a venv.py or json.py in it from being imported.
    - name: Install the grader
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PACKAGES: ${{ inputs.packages }}
      run: |
        home=$RUNNER_TEMP/challenge-grader
        [[ -d $home ]] || "$PYTHON" -I -m venv "$home"
        printf '%s\n' "$PACKAGES" >"$home/packages.txt"
        "$home/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH" -r "$home/packages.txt"

    - id: run
      name: Run the grader
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        CHALLENGE: ${{ inputs.challenge }}
        SUBMISSION: ${{ inputs.submission }}
        MIN_PERCENT: ${{ inputs.min-percent }}
        GRADER_SANDBOX: ${{ inputs.sandbox }}
        REPORTS: ${{ inputs.reports }}
        URL: ${{ inputs.url }}
        TOKEN: ${{ inputs.token }}
      run: |
        home=$RUNNER_TEMP/challenge-grader
        grader=$home/bin/grader
        refuse() { echo "::error::$1"; exit 2; }
        arguments=()
        case $COMMAND in
          verify)
            while read -r line; do [[ -z $line ]] || arguments+=("$line"); done <<<"$CHALLENGE"
            if [[ -z $CHALLENGE ]]; then
              shopt -s nullglob
              for settings in challenges/*/challenge.toml; do arguments+=("${settings%/*}"); done
            fi
            [[ ${#arguments[@]} != 0 ]] || refuse "There is no challenge in ./challenges. Set the input named challenge."
            "$grader" verify -- "${arguments[@]}"
            ;;
          check)
            "$grader" check --min-percent "$MIN_PERCENT" -- "$SUBMISSION"
            ;;
          submit)
            GRADER_URL=${URL:-${GRADER_URL:-}} GRADER_TOKEN=${TOKEN:-${GRADER_TOKEN:-}} \
              "$grader" submit --min-percent "$MIN_PERCENT" -- "$SUBMISSION"
            ;;
          grade)
            [[ -n $CHALLENGE ]] || refuse "Set the input named challenge."
            while read -r line; do [[ -z $line ]] || arguments+=(--report "$line"); done <<<"$REPORTS"
            report=$home/report.json
            rm -f "$report"
            code=0
            "$grader" grade --min-percent "$MIN_PERCENT" --report "json=$report" "${arguments[@]}" \
              -- "${CHALLENGE%$'\n'}" "$SUBMISSION" || code=$?
            [[ ! -f $report ]] || "$home/bin/python" -I -c '
        import json, sys
        report = json.load(sys.stdin.buffer)
        keys = ["status", "score", "max_score"]
        if report["under_review"]:
            report.update(status="under_review", score=None, score_so_far=report["score"])
            keys.append("score_so_far")
        for key in keys:
            print(key.replace("_", "-"), "" if report[key] is None else report[key], sep="=")
        ' <"$report" >>"$GITHUB_OUTPUT"
            exit "$code"
            ;;
          *)
            refuse "The input named command must be grade, verify, check or submit."
            ;;
        esac
