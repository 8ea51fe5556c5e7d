"""Runs pytest cases against untrusted code and reports facts.

    host                  container, or a plain subprocess on Linux
    host/ ── stdio ──►  supervisor/ ─┬─ judge zygote ───► judge/: pytest, hidden tests, reference
                                     │                       ▲ wire/: bounded plain data and handles
                                     │                       ▼
                                     └─ student zygote ─► student/: the submission, confined
                                         └─ plain zygote ─► plain/: pytest and the submission, confined

Only `host` and the modules beside this one run in the grader's process.
"""
