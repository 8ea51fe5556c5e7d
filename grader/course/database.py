"""Opens a course's database, SQLite or PostgreSQL, and brings its tables up to date."""

import hmac
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_bytes
from threading import Lock
from typing import Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, insert, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from grader.course import tables
from grader.errors import InputError

STATE_FOLDER = "state"
_CONNECTIONS = 8
# A machine that vanishes in mid-transaction must not keep the lock for good.
_POSTGRES_LOCK = "SET LOCAL idle_in_transaction_session_timeout = '30s'; SELECT pg_advisory_xact_lock(7268)"


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite(url) if self.is_sqlite else _postgres(url)
        self._writing = Lock()
        try:
            with self.writing() as connection:
                _migrate(connection)
                self._secret = _secret(connection)
        except DBAPIError as error:
            raise self._unusable(error) from None

    @classmethod
    def of_course(cls, folder: Path, url: str | None = None) -> Self:
        """SQLite in the course folder, unless `url` names another."""
        if url:
            return cls.at(url)
        state = folder / STATE_FOLDER
        try:
            if not state.exists():
                state.mkdir(mode=0o700, exist_ok=True)
                (state / ".gitignore").write_bytes(b"*\n")
        except OSError as error:
            raise InputError(f"{state} cannot be written: {error.strerror}.") from None
        return cls(URL.create("sqlite", database=str(state / "course.db")))

    @classmethod
    def at(cls, url: str) -> Self:
        try:
            parsed = make_url(url)
            if parsed.get_backend_name() in ("postgres", "postgresql"):
                return cls(parsed.set(drivername="postgresql+psycopg"))
            if parsed.drivername == "sqlite" and parsed.database:
                return cls(parsed)
        except (ArgumentError, ValueError):
            pass
        raise InputError("Give the database as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.engine.dispose()
        if isinstance(error, OperationalError):
            raise self._unusable(error) from None

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time, across processes and machines: what it reads stays true until it commits."""
        with self._writing, self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRES_LOCK)
            yield connection

    def sign(self, *words: str) -> str:
        """A value that cannot be worked out without the course's secret."""
        return hmac.new(self._secret, ascii(words).encode(), "sha256").hexdigest()

    def _unusable(self, error: DBAPIError) -> InputError:
        reason = str(error.orig).strip().partition("\n")[0]
        return InputError(f"The database {self.engine.url.database} cannot be used: {reason}")


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url, pool_size=_CONNECTIONS, max_overflow=-1, connect_args={"timeout": 30}, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = None  # `writing` begins its own transactions.
        # FULL: a receipt must outlive a power cut too.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres(url: URL) -> Engine:
    return create_engine(
        url,
        pool_size=_CONNECTIONS,
        pool_pre_ping=True,
        connect_args={"connect_timeout": 10},
        hide_parameters=True,
    )


def _migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "grader.course:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise InputError("A newer challenge-grader wrote this database. Upgrade this one too.") from None


def _secret(connection: Connection) -> bytes:
    secret: bytes | None = connection.scalar(select(tables.secrets.c.value))
    if secret is None:
        secret = token_bytes(32)
        connection.execute(insert(tables.secrets), {"name": "course", "value": secret})
    return secret
