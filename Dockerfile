# The sandbox image. The grader builds it on first use; see docs/operators.md.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}
ENV PATH=/opt/venv/bin:$PATH

COPY sandbox/requirements.txt /opt/requirements.txt
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --disable-pip-version-check -r /opt/requirements.txt \
    && /opt/venv/bin/python -m compileall -q -x '/(test|lib2to3)/' \
       "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# A challenge's `packages`, which may not move the pinned versions.
COPY packages.txt /opt/packages.txt
RUN if [ -s /opt/packages.txt ]; then /opt/venv/bin/pip install --no-cache-dir --disable-pip-version-check \
    -c /opt/requirements.txt -r /opt/packages.txt; fi

COPY sandbox /opt/grader/sandbox
RUN /opt/venv/bin/python -m compileall -q /opt/grader
