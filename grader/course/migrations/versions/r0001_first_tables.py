"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Text
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table("secrets", _key("name"), *_required(value=LargeBinary))
    op.create_table(
        "credentials", _key("hash"), *_required(kind=Text, role=Text, holder=Text), Column("expires", Double)
    )
    op.create_table(
        "versions",
        _key("challenge"),
        _key("digest"),
        *_required(blank_report=Text, handout=LargeBinary, files=LargeBinary),
    )
    op.create_table("published", _key("challenge"), *_required(digest=Text))
    op.create_table(
        "submissions",
        _key("id"),
        Column("digest", Text),
        *_required(challenge=Text, student=Text, received=Double, since=Double),
        *_required(seed=BigInteger, files=LargeBinary),
    )
    op.create_table(
        "grades",
        _key("submission", ForeignKey("submissions.id")),
        Column("score", Double),
        *_required(version=Text, status=Text, max_score=Double, recorded=Double, report=Text),
    )
    op.create_table(
        "jobs",
        _key("submission", ForeignKey("submissions.id")),
        Column("lease", Text),
        *_required(student=Text, stage=Integer, turn=Double, tries=Integer, held_until=Double),
    )
    op.create_index("ix_credentials_holder", "credentials", ["holder"])
    op.create_index("ix_submissions_owner", "submissions", ["student", "challenge"])
    op.create_index("ix_jobs_order", "jobs", ["stage", "turn"])
    for column in ("student", "lease", "held_until"):
        op.create_index(f"ix_jobs_{column}", "jobs", [column])


def _key(name: str, *references: ForeignKey) -> Column[str]:
    return Column(name, Text, *references, primary_key=True)


def _required(**columns: type[TypeEngine[Any]]) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in columns.items()]
