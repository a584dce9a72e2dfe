"""Running many bots at once, and measuring the server's response times."""

import asyncio
import csv
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TextIO
from urllib.parse import parse_qs

import numpy as np
from aiohttp import ClientError, ClientSession, ClientTimeout, DummyCookieJar, TCPConnector

from ..errors import PolyarmError
from .bot import Acknowledged, Bot, Connection
from .players import Players

PATIENCE_S = 12


@dataclass
class Summary:
    runs: int = 0
    repeats: int = 0
    seconds: float = 0
    learners: list[str] = field(default_factory=list)
    latencies_ms: list[float] = field(default_factory=list)

    def __str__(self) -> str:
        median, slow = np.percentile(self.latencies_ms, [50, 99])
        return (
            f"{self.runs:,} bots played {len(self.latencies_ms):,} trials as {', '.join(self.learners)}. "
            f"Requests repeated: {self.repeats:,}.\n"
            f"{len(self.latencies_ms) / self.seconds:.1f} trials a second; latency p50 {median:.1f} ms, p99 "
            f"{slow:.1f} ms"
        )


def rehearse(
    link: str,
    participants: int,
    *,
    concurrency: int = 10,
    think_ms: float = 0,
    model: str | None = None,
    log: TextIO | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """Play a study's rehearsal link with bots, and return a summary of the server's performance.

    Without a `model`, the bots take turns to play the learners of the study's analysis.
    """
    root, study, secret = _read_link(link)
    summary, waiting, players = Summary(), iter(range(participants)), Players(model)

    def write(row: tuple[object, ...]) -> None:
        if log:
            csv.writer(log, lineterminator="\n").writerow(row)
            log.flush()

    def record(trial: Acknowledged) -> None:
        summary.latencies_ms.append(trial.latency_ms)
        write(trial)
        progress(len(summary.latencies_ms), participants * players.longest_run)

    async def play_in_turn(session: ClientSession) -> None:
        for _ in waiting:
            connection = Connection(session, root)
            await Bot(connection, players, think_ms, record).take_part(study, secret)
            summary.runs += 1
            summary.repeats += connection.repeats

    async def play() -> None:
        connector, timeout = TCPConnector(limit=0), ClientTimeout(PATIENCE_S)
        async with ClientSession(
            connector=connector, timeout=timeout, cookie_jar=DummyCookieJar()
        ) as session:
            await _check_link(session, link)
            started = time.perf_counter()
            async with asyncio.TaskGroup() as group:
                for _ in range(min(concurrency, participants)):
                    group.create_task(play_in_turn(session))
            summary.seconds = time.perf_counter() - started
        summary.learners = sorted(
            {learner.name for turns in players.by_design.values() for learner in turns.learners}
        )

    write(Acknowledged._fields)
    try:
        asyncio.run(play())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    progress(len(summary.latencies_ms), len(summary.latencies_ms))
    return summary


def _read_link(link: str) -> tuple[str, str, str]:
    address, _, query = link.strip().partition("?")
    root, _, study = address.rpartition("/play/")
    secret = parse_qs(query).get("rehearsal")
    if not (root.startswith(("http://", "https://")) and secret):
        raise PolyarmError("Bots take only a rehearsal link, which the study's overview of rehearsals shows.")
    return root, study, secret[0]


async def _check_link(session: ClientSession, link: str) -> None:
    """Raise an error at once if the link does not work, so that bots do not retry a mistake."""
    try:
        async with session.get(link.strip(), allow_redirects=False) as response:
            if response.status != 200 and response.status < 500:
                raise PolyarmError(
                    f"The link is answered with {response.status}; check the study's name and secret."
                )
    except (ClientError, TimeoutError):
        raise PolyarmError(
            f"{link.partition('/play/')[0]} does not answer; is `polyarm serve` running?"
        ) from None
