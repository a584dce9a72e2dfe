"""A study's data as files. Each is made as it is read, so that no size of study fills the memory."""

from collections.abc import Iterable

from ...progress import Progress, no_progress
from ...store.studies import Study
from .codebook import codebook, design_files
from .events import event_table
from .participants import participant_table
from .snapshot import take_snapshot, with_progress
from .trials import trial_table


def export_files(
    study: Study, rehearsal: bool, for_publication: bool = False, progress: Progress = no_progress
) -> dict[str, Iterable[bytes]]:
    """Return the files of a study's export by name, each as chunks of bytes."""
    (snapshot,) = with_progress([take_snapshot(study, rehearsal, for_publication)], 3, progress)
    tables = [participant_table(snapshot), trial_table(snapshot), event_table(snapshot)]
    return {
        **{f"{table.name}.csv": table.csv() for table in tables},
        **design_files(snapshot),
        "datapackage.json": [codebook(snapshot, tables).encode()],
    }
