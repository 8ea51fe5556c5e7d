# In a student's repository, as .github/workflows/student.yml. The work folder is the repository's root.
# OWNER is whoever holds the course's copy of the grader.
name: Check my work
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/challenge-grader@main
        with:
          command: check
  submit:
    # Only when started by hand, as it may use up an attempt.
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/challenge-grader@main
        with:
          command: submit
          url: ${{ vars.GRADER_URL }}
          token: ${{ secrets.GRADER_TOKEN }}
