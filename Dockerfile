# The sandbox image. The grader builds it on first use; see docs/operators.md.
ARG BASE_IMAGE=python:3.14-slim-trixie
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
# The archive of bytecode only saves time, so a package that upsets it must not fail the build.
RUN cd /opt/grader && python -m compileall -q . \
    && { python -m sandbox.supervisor.archive_modules /opt/packages.txt || rm -f sandbox/bytecode.archive; }

# A challenge's `python`, which a base image that the operator chose may not have.
ARG WANTED_PYTHON=
RUN found=$(python -c 'import sys; print(*sys.version_info[:2], sep=".")'); \
    [ "${WANTED_PYTHON:-$found}" = "$found" ] || { echo "ERROR: This challenge needs Python $WANTED_PYTHON," \
    "and the base image has $found. Write {python} for the version in GRADER_BASE_IMAGE."; exit 1; }
