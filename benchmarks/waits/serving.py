"""The waits at a server: of participants, on the dashboard, and for the stored data."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import median
from threading import Event, Thread

import httpx
import numpy as np
import psutil

from polyarm.config import Config
from tests.support.postgres import Postgres
from tests.support.server import Server

from .. import load
from ..serve import trials
from .rows import RATE, Figure, Row, Trial

# Each version fills its database with its own code. Times vary, as people's do.
SET_UP = """import json
from benchmarks.filling import *
from polyarm.store.engine import connected
from tests.support.people import Experimenter, Person
def timed(person, action, usual=Person.choice):
    ms = lambda most: round(random.uniform(0, most), 1)
    times = dict(rt_ms=ms(3000), onset_ms=ms(200_000), outcome_before=[ms(3000), False])
    choice = usual(person, action) | times
    return choice | dict(clicks=[[arm, ms(999)] for arm, _ in choice["clicks"]])
Person.choice = timed
with connected():
    print(json.dumps([({study}).name, dict(Experimenter({address!r}).join().client.cookies)]))
"""
CONDITIONS = {f"c{number}": {"task": {"swap_probability": number / 100}} for number in range(1, 33)}
"""As many as a study may have."""


class Site:
    """A running server with one open study, and an experimenter who is signed in."""

    def __init__(self, trial: Trial, server: Server, study: str) -> None:
        self.server, self.address, self.variables = server, server.address, server.config.environment()
        script = SET_UP.format(study=study.replace("ADDRESS", repr(self.address)), address=self.address)
        self.study, cookies = trial.version.evaluate(script, **self.variables)
        self.dashboard = httpx.Client(
            base_url=f"{self.address}/admin/studies/{self.study}/live/", cookies=cookies, timeout=600
        )

    def milliseconds(self, page: str) -> float:
        started = time.perf_counter()
        self.dashboard.get(page).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    def figure(self, work: str, value: float, unit: str) -> Figure:
        workers = psutil.Process(self.server.process.pid).children()
        return Figure(work, value, unit, max(worker.memory_info().rss for worker in workers) / 2**20)

    def slow_replies(self, work: str, result: load.Result) -> Figure:
        assert not result.failures
        return self.figure(f"{work}: 99% of replies within", np.percentile(result.latencies_ms, 99), "ms")


@contextmanager
def site(trial: Trial, study: str, *options: str, on_postgresql: bool = False) -> Iterator[Site]:
    with ExitStack() as stack:
        if on_postgresql:
            stack.callback((postgres := Postgres(is_synced=True)).remove)
        config = Config(trial.folder / "data", postgres.new_database() if on_postgresql else "")
        yield Site(trial, stack.enter_context(trial.version.server(config, *options)), study)


def back_to_back(trial: Trial, on_postgresql: bool = False) -> Iterator[Figure]:
    with site(trial, "full_length_study()", on_postgresql=on_postgresql) as served:
        result = trials(served.address, load.join_polyarm(served.study), 200 * trial.scale)
        assert not result.failures
        work = "200 participants back to back" + ", on PostgreSQL" * on_postgresql
        yield served.figure(f"{work}: trials", result.rate, RATE)


def arrivals(trial: Trial) -> Iterator[Figure]:
    async def arrive() -> load.Result:
        async with load.session(served.address) as http:
            return await load.arrive(http, served.study, 500 * trial.scale, seconds=10 * trial.scale)

    with site(trial, "full_length_study()") as served:
        yield served.slow_replies("500 arrivals in 10 s, from link to first trial", asyncio.run(arrive()))


def play_during_export(trial: Trial) -> Iterator[Figure]:
    def keep_exporting() -> None:
        while not over.is_set():
            with served.dashboard.stream("GET", "export.zip") as reply:
                any(over.is_set() for _ in reply.raise_for_status().iter_raw())

    async def join(http: load.ClientSession, count: int) -> list[load.Play]:
        players = await load.join_polyarm(served.study)(http, count)
        token = re.findall(r'name="csrf_token" value="([^"]+)"', served.dashboard.get("analysis").text)[0]
        assert served.dashboard.post(
            "analysis", data={"csrf_token": token, "models": ["pg", "rw"]}
        ).is_redirect
        exporter.start()
        return players

    with site(
        trial, f"study_with_finished_runs(ADDRESS, {2500 * trial.scale})", on_postgresql=True
    ) as served:
        over, exporter = Event(), Thread(target=keep_exporting)
        result = trials(served.address, join, 1000, 30, every_s=4)
        over.set()
        exporter.join()
        work = "1,000 play on PostgreSQL while 600,000 trials are exported and fitted"
        yield served.slow_replies(work, result)


def large_design(trial: Trial) -> Iterator[Figure]:
    conditions = dict(list(CONDITIONS.items())[: 8 * trial.scale])
    study = f"opened(task={{'blocks': 5, 'trials': 1000}}, conditions={conditions})"
    with site(trial, study, "--workers", "1") as served:
        served.dashboard.get(f"{served.address}/admin/accounts")  # a worker's first page compiles templates
        for name, page in ("Overview", ""), ("Analysis", "analysis"):
            work = f"{name}, with 8 conditions of 5,000 trials"
            yield served.figure(f"{work}: first visit", served.milliseconds(page), "ms")
            yield served.figure(f"{work}: later", median(served.milliseconds(page) for _ in range(5)), "ms")


def stored_data(trial: Trial) -> Iterator[Figure]:
    with site(trial, f"study_with_finished_runs(ADDRESS, {2500 * trial.scale})") as served:
        work, backup = "of 600,000 trials", trial.folder / "backup.sqlite3"
        cost = trial.version.command(
            "export", served.study, "--out", trial.folder / "out", **served.variables
        )
        yield Figure(f"`export` {work}", cost.cpu_seconds, "CPU-s", cost.megabytes)
        yield served.figure("The same, downloaded", served.milliseconds("export.zip") / 1000, "s")
        cost = trial.version.command("backup", backup, **served.variables)
        yield Figure(f"`backup` {work}", cost.cpu_seconds, "CPU-s", cost.megabytes)
    cost = trial.version.command("restore", backup, POLYARM_DATA=str(trial.folder / "restored"))
    yield Figure(f"`restore` {work}", cost.cpu_seconds, "CPU-s", cost.megabytes)


ROWS = {
    "trials": Row(back_to_back),
    "trials-postgresql": Row(lambda trial: back_to_back(trial, on_postgresql=True)),
    "arrivals": Row(arrivals),
    "during-export": Row(play_during_export),
    "large-design": Row(large_design),
    "stored-data": Row(stored_data),
}
