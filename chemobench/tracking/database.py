"""The care of a folder's SQLite file: creating it, migrating it, and following it when it moves."""

import re
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from chemobench.errors import InputError
from chemobench.tracking.backend import quiet
from chemobench.tracking.codec import file_stem

PATIENCE = 120  # seconds to wait for another writer
# An experiment's or a run's artifact folder that we named, wherever the store was: the root, and the rest.
OURS = re.compile(r"(file:.*/artifacts/)([\w-]+-[0-9a-f]{12}(?:/[0-9a-f]{32}/artifacts)?)")
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


@contextmanager
def transaction(database: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    connection = sqlite3.connect(f"{database.as_uri()}?mode={mode}", timeout=PATIENCE, uri=True)
    with closing(connection), connection:
        yield connection


def tracking_uri(database: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database)).render_as_string()


def artifact_location(root: Path, experiment: str) -> str:
    """A new experiment's artifact folder, named so that OURS knows it."""
    return (root / f"{file_stem(experiment)[:30]}-{uuid.uuid4().hex[:12]}").as_uri()


def prepare(database: Path, root: Path) -> None:
    """Make the database one that the installed MLflow opens, with artifacts in `root`. Needs the lock."""
    # Asking MLflow which schema it wants costs a second of imports, so its answer is noted down.
    note = Path(f"{database}.schema")
    installed, revision = version("mlflow"), _revision(database)
    if not note.exists() or note.read_text() != f"{installed} {revision}":
        with quiet():
            from mlflow.store.db.utils import _get_latest_schema_revision

            if revision != _get_latest_schema_revision():
                _build(database, root, revision)
        note.write_text(f"{installed} {_revision(database)}")
    _relocate(database, root)


def _revision(database: Path) -> str | None:
    if not database.exists():
        return None
    with transaction(database) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not tables:
            return None
        if {"alembic_version", "runs"} <= tables:
            for (revision,) in connection.execute("SELECT version_num FROM alembic_version"):
                return revision
    raise InputError(f"{database} is no MLflow database.")


def _build(database: Path, root: Path, revision: str | None) -> None:
    """Create or migrate under another name, because a kill halfway leaves a database unusable."""
    from alembic.util import CommandError
    from mlflow.store.db.utils import _initialize_tables
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import NullPool, create_engine

    draft = Path(f"{database}.draft")
    for stale in (draft, Path(f"{draft}-journal")):
        stale.unlink(missing_ok=True)
    try:
        if revision:
            _copy(database, draft)
        _initialize_tables(create_engine(tracking_uri(draft), poolclass=NullPool))
        SqlAlchemyStore(tracking_uri(draft), root.as_uri()).engine.dispose()  # adds the default experiment
        if revision:
            _copy(database, Path(f"{database}.{revision}.backup"))
        else:
            Path(f"{database}-journal").unlink(missing_ok=True)  # of a database that someone deleted
            with transaction(draft) as connection:
                location = artifact_location(root, "default")
                connection.execute("UPDATE experiments SET artifact_location = ?", [location])
        draft.replace(database)
    except CommandError:  # the revision is unknown
        raise InputError(f"{database} was written by a newer MLflow. Run `pip install -U mlflow`.") from None
    finally:
        draft.unlink(missing_ok=True)


def _copy(database: Path, target: Path) -> None:
    with transaction(database) as source, transaction(target, "rwc") as copy:
        source.backup(copy)
    shutil.copymode(database, target)


def _relocate(database: Path, root: Path) -> None:
    """MLflow's artifact paths are absolute, so point those of a moved or copied store at its own files."""
    new = f"{root.as_uri()}/"
    with transaction(database) as connection:
        places = connection.execute("SELECT artifact_location FROM experiments").fetchall()
        roots = {ours[1] for (place,) in places if (ours := OURS.fullmatch(place or ""))}
        for old in roots - {new}:
            for table, column in _LOCATIONS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )
