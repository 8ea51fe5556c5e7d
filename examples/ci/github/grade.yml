# In the instructor's private repository, as .github/workflows/grade.yml. Students must not be able to read it.
# OWNER is whoever holds your copy of the grader. STUDENT_REPOSITORIES is a token that can read their work.
name: Grade a submission
on:
  workflow_dispatch:
    inputs:
      repository:
        description: The student's repository, as owner/name
        required: true
      challenge:
        description: A folder in challenges/
        required: true
permissions:
  contents: read
jobs:
  grade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/checkout@v6
        with:
          repository: ${{ inputs.repository }}
          token: ${{ secrets.STUDENT_REPOSITORIES }}
          path: submission
          persist-credentials: false
      - uses: OWNER/challenge-grader@main
        with:
          challenge: challenges/${{ inputs.challenge }}
          submission: submission
          min-percent: 0
          reports: html=feedback.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: feedback
          path: feedback.html
