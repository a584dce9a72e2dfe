"""Each page of the dashboard with 5,000 finished runs against 50: python -m benchmarks.dashboard"""

import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from polyarm.config import Config
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.store.jobs import Job
from polyarm.store.studies import Study
from polyarm.study.paying.batches import record_batch
from tests.support.people import Experimenter, page_of
from tests.support.server import Server

from .filling import study_with_finished_runs

PAGES = [
    *(
        "",
        "runs",
        "runs?search=abc",
        "runs?show=withheld",
        "runs?show=left",
        "runs/7",
        "design",
        "plan",
        "launch",
    ),
    *("payments", "reconcile", "analysis", "data"),
]


def compare(ada: Experimenter, studies: list[Study], page: str) -> None:
    times: dict[str, list[float]] = {page_of(study, page): [] for study in studies}
    for _ in range(31):
        for path, taken in times.items():
            started = time.perf_counter()
            ada.get(path).raise_for_status()
            taken.append(1000 * (time.perf_counter() - started))
    small, large = map(median, times.values())
    print(f"{page or 'overview':20} {small:5.1f} ms {large:5.1f} ms {large / small:4.1f}×")


def main() -> None:
    with TemporaryDirectory() as name:
        config = Config(Path(name, "data"), os.environ.get("DATABASE_URL", ""))
        with Server(config) as server, connected(config):
            studies = [study_with_finished_runs(server.address, count) for count in (50, 5000)]
            db.session.add_all(
                Job(study_id=each.id, rehearsal=False, kind="report", options={}, status="done")
                for each in studies
            )
            ada = Experimenter(server.address).join()
            for page in PAGES:
                compare(ada, studies, page)
            for study in studies:
                record_batch(study, False, "ada")
            for page in "payments", "payments/1":
                compare(ada, studies, page)


if __name__ == "__main__":
    main()
