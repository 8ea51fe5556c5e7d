# In the instructor's private repository, as .github/workflows/verify.yml.
# OWNER is whoever holds your copy of the grader.
name: Verify the challenges
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/challenge-grader@main
        with:
          command: verify
