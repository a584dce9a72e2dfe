"""The sessions of a series as one export, whose tables say in a column which session each row is of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...progress import Progress, no_progress
from ...store.studies import Study
from ...tables.trial_table import SESSION_COLUMN
from ...tasks.record import Cells, Column
from ..managing.series import sessions_of
from .codebook import codebook, design_files
from .events import event_table
from .participants import participant_table
from .snapshot import Snapshot, take_snapshot, with_progress
from .table import ExportedTable
from .trials import trial_table

SESSION = Column(SESSION_COLUMN, "string", "The name of the study that is this session")
TASKS_OWN = "task_session"
"""The name that a task's own column `session` gets, as from a schedule file."""


def joined_files(
    study: Study, rehearsal: bool, for_publication: bool = False, progress: Progress = no_progress
) -> dict[str, Iterable[bytes]]:
    """Return the files of one export of all the sessions in the study's series.

    The top-level `study.toml` is that of the first session.
    """
    snapshots = [take_snapshot(session, rehearsal, for_publication) for session in sessions_of(study)]
    snapshots = with_progress(snapshots, 3, progress)
    tables = [joined_table(snapshots, make) for make in (participant_table, trial_table, event_table)]
    files: dict[str, Iterable[bytes]] = {f"{table.name}.csv": table.csv() for table in tables}
    files |= design_files(snapshots[0])
    for later in snapshots[1:]:
        files |= {f"sessions/{later.name}/{name}": content for name, content in design_files(later).items()}
    return files | {"datapackage.json": [codebook(snapshots[0], tables).encode()]}


def joined_table(snapshots: list[Snapshot], make: Callable[[Snapshot], ExportedTable]) -> ExportedTable:
    """Return one table with the rows of each session in turn, and the columns of them all."""
    tables = {snapshot.name: make(snapshot) for snapshot in snapshots}
    columns: dict[str, Column] = {}
    for session, table in tables.items():
        for column in table.columns:
            column = column._replace(name=TASKS_OWN) if column.name == SESSION.name else column
            columns[column.name] = _merged(columns.get(column.name, column), column, session)
    first, listed = next(iter(tables.values())), list(columns.values())
    # A trial table is known by its first five columns.
    listed.insert(5 if first.name == "trials" else 1, SESSION)
    return replace(first, columns=listed, rows=_rows(tables), key=first.key and (*first.key, SESSION.name))


def _merged(earlier: Column, column: Column, session: str) -> Column:
    meaning = earlier.meaning
    if column.meaning not in meaning:
        meaning += f" In {session}: {column.meaning}"
    return Column(column.name, column.type if column.type == earlier.type else "string", meaning)


def _rows(tables: dict[str, ExportedTable]) -> Iterator[Cells]:
    for session, table in tables.items():
        # A row has cells that its own table leaves out, such as free text in an export for publication.
        names = [column.name for column in table.columns]
        for row in table.rows:
            cells = {name: row.get(name) for name in names}
            yield cells | {TASKS_OWN: cells.get(SESSION.name), SESSION.name: session}
