"""The database's tables. A change here needs a migration. Moments are seconds since the epoch."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0007"
"""The newest migration."""
metadata = MetaData()

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)
credentials = Table(
    "credentials",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("holder", Text, nullable=False, index=True),
    Column("expires", Double),
)
# Every version of a challenge that has loaded, and which of them is in force.
versions = Table(
    "versions",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("blank_report", Text, nullable=False),
    Column("handout", LargeBinary, nullable=False),
    Column("files", LargeBinary, nullable=False),
)
published = Table(
    "published",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("revision", Integer, nullable=False, server_default="0"),
)
submissions = Table(
    "submissions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("challenge", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("received", Double, nullable=False),
    Column("since", Double, nullable=False),
    Column("digest", Text),
    Column("seed", BigInteger, nullable=False),
    Column("files", LargeBinary, nullable=False),
    Column("work", Text, nullable=False, server_default=""),
    # It holds every column but the files, so that reading a class's histories never touches those.
    Index(
        "ix_submissions_history", "challenge", "student", "received", "id", "since", "digest", "work", "seed"
    ),
)
# The key allows a submission one grade. A whole class's are read at once, so they lie together, in the order
# in which they are read, and the reports lie apart.
grades = Table(
    "grades",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("submission", Text, ForeignKey("submissions.id"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Double),
    Column("max_score", Double, nullable=False),
    Column("recorded", Double, nullable=False),
    Column("runtime", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("kept_summary", Text),
    sqlite_with_rowid=False,
)
reports = Table(
    "reports",
    metadata,
    Column("submission", Text, ForeignKey("submissions.id"), primary_key=True),
    Column("report", Text, nullable=False),
    Column("kept", Text),
)
# The work that each row of an adjustments file was written for.
marks = Table(
    "marks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("challenge", Text, nullable=False, index=True),
    Column("student", Text, nullable=False),
    Column("question", Text),
    Column("points", Double, nullable=False),
    Column("work", Text, nullable=False),
)
rulings = Table(
    "rulings",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("case_id", Text, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("instructor", Text, nullable=False),
    Column("decided", Double, nullable=False),
)
# What instructors set in the browser. `terms` is JSON, with the keys of an extension in course.toml.
extensions = Table(
    "extensions",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("terms", Text, nullable=False),
)
sections = Table(
    "sections", metadata, Column("student", Text, primary_key=True), Column("name", Text, nullable=False)
)
change_log = Table(
    "change_log",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("made", Double, nullable=False),
    Column("who", Text, nullable=False),
    Column("student", Text),
    Column("text", Text, nullable=False),
)
# The entries of each challenge's markbook. No row is ever changed.
marking_log = Table(
    "marking_log",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("kind", "question", "student", "work", "value", "who")),
    Column("at", Double, nullable=False),
)
# Which part of an upload answers each question, by that version of the challenge. It can be worked out again.
answers = Table(
    "answers",
    metadata,
    Column("challenge", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("submission", Text, ForeignKey("submissions.id"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("answers", Text, nullable=False),
)
lti_key = Table("lti_key", metadata, Column("pem", Text, nullable=False))
lti_invitations = Table(
    "lti_invitations",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("origins", Text, nullable=False),
    Column("expires", Double, nullable=False),
)
# Those that registered themselves. `settings` is JSON, with the keys of [[lti]] in course.toml.
lti_platforms = Table(
    "lti_platforms",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("issuer", "client_id")),
    Column("settings", Text, nullable=False),
)
lti_contexts = Table(
    "lti_contexts",
    metadata,
    Column("id", Integer, primary_key=True),
    *(
        Column(name, Text, nullable=False)
        for name in ("issuer", "client_id", "deployment", "lms_id", "title")
    ),
    *(Column(name, Text, nullable=False) for name in ("asked_by", "members_url", "columns_url", "fault")),
    Column("connected", Boolean, nullable=False),
    Column("settled", Boolean, nullable=False),
    Column("next_read", Double, nullable=False),
    Column("revision", Integer, nullable=False),
)
# The key allows a student one account at each issuer. `from_lms` is for one who was not in roster.csv.
lti_students = Table(
    "lti_students",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("issuer", "student")),
    Column("account", Text, index=True),
    *(Column(name, Text, nullable=False) for name in ("name", "email")),
    Column("from_lms", Boolean, nullable=False),
)
lti_members = Table(
    "lti_members",
    metadata,
    Column("context", Integer, ForeignKey("lti_contexts.id"), primary_key=True),
    Column("account", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("role", "holder")),
    Column("launched", Double, nullable=False),
    Column("listed", Boolean, nullable=False),
)
lti_columns = Table(
    "lti_columns",
    metadata,
    Column("context", Integer, ForeignKey("lti_contexts.id"), primary_key=True),
    Column("url", Text, primary_key=True),
    Column("challenge", Text, nullable=False),
)
# The last score that was sent, or tried, for each account and column.
lti_scores = Table(
    "lti_scores",
    metadata,
    Column("context", Integer, ForeignKey("lti_contexts.id"), primary_key=True),
    *(Column(name, Text, primary_key=True) for name in ("url", "account")),
    *(Column(name, Double, nullable=False) for name in ("points", "maximum", "stamp")),
    *(Column(name, Text, nullable=False) for name in ("state", "fault")),
)
# What /health writes.
probes = Table(
    "probes", metadata, Column("id", Integer, primary_key=True), Column("filler", LargeBinary, nullable=False)
)
jobs = Table(
    "jobs",
    metadata,
    Column("submission", Text, ForeignKey("submissions.id"), primary_key=True),
    Column("student", Text, nullable=False, index=True),
    Column("stage", Integer, nullable=False),
    Column("turn", Double, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("lease", Text, index=True),
    Column("held_until", Double, nullable=False, index=True),
    Column("sandbox_failures", Integer, nullable=False, server_default="0"),
    Index("ix_jobs_order", "stage", "turn"),
)
