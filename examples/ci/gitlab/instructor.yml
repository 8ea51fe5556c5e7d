# In the instructor's private project, as .gitlab-ci.yml, for runners that start a container for each job.
# Set the CI/CD variable GRADER_SOURCE to your copy of the grader, as pip takes it: git+https://...
# Add the challenges' `packages` to the pip line. If `python` is set there, take that version's image.
default:
  image: python:3.14
  before_script:
    - pip install --quiet "$GRADER_SOURCE"
    # A job has no Docker, so the sandbox is the native one. On a kernel without Landlock it needs these.
    - chmod 700 "$CI_PROJECT_DIR"
    - chmod o-w /tmp /var/tmp /dev/shm /dev/mqueue

variables:
  GRADER_SANDBOX: native

verify:
  rules:
    - if: $STUDENT_REPOSITORY == null
  script:
    - grader verify challenges/*/

# Run a pipeline with STUDENT_REPOSITORY, an address to clone, and CHALLENGE, a folder in challenges/.
grade:
  rules:
    - if: $STUDENT_REPOSITORY
  script:
    - git clone --quiet --depth 1 -- "$STUDENT_REPOSITORY" submission
    - >-
      grader grade "challenges/$CHALLENGE" submission --min-percent 0
      --report junit=report.xml --report html=feedback.html
  artifacts:
    when: always
    paths: [feedback.html]
    reports:
      junit: report.xml
