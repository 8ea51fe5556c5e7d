# In a student's project, as .gitlab-ci.yml. The work folder is the project's root.
# Set the CI/CD variable GRADER_SOURCE to the course's copy of the grader, as pip takes it: git+https://...
# Add the challenge's `packages` to the pip line. If `python` is set there, take that version's image.
default:
  image: python:3.14
  before_script:
    - pip install --quiet "$GRADER_SOURCE"

check:
  script:
    - grader check

# Needs the variables GRADER_URL and, masked, GRADER_TOKEN. Started by hand, as it may use up an attempt.
submit:
  when: manual
  script:
    - grader submit
