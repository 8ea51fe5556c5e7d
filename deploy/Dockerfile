# The course server and its workers. Build it from the repository's root.
ARG BASE_IMAGE=python:3.14-slim-trixie
FROM ${BASE_IMAGE}
ENV PATH=/opt/venv/bin:$PATH

COPY pyproject.toml README.md Dockerfile /src/
COPY challenges /src/challenges
COPY sandbox /src/sandbox
COPY grader /src/grader
# The native sandbox runs submissions on this Python, so the challenges' `packages` belong here too.
ARG PACKAGES=
RUN python3 -m venv /opt/venv \
    && pip install --no-cache-dir --disable-pip-version-check -c /src/sandbox/requirements.txt \
       '/src[workers]' ${PACKAGES} \
    && rm -r /src

ENTRYPOINT ["grader"]
