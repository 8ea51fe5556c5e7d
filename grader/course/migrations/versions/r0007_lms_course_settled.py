"""Records whether it is known that an LMS course is ours."""

from alembic import op
from sqlalchemy import Boolean, Column, true

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("lti_contexts", Column("settled", Boolean, nullable=False, server_default=true()))
