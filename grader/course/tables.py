"""The database's tables. A change here needs a migration. Moments are seconds since the epoch."""

from sqlalchemy import (
    BigInteger,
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
    Index("ix_submissions_owner", "student", "challenge"),
)
# The key allows a submission one grade.
grades = Table(
    "grades",
    metadata,
    Column("submission", Text, ForeignKey("submissions.id"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Double),
    Column("max_score", Double, nullable=False),
    Column("recorded", Double, nullable=False),
    Column("report", Text, nullable=False),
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
    Index("ix_jobs_order", "stage", "turn"),
)
