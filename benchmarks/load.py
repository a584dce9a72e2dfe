"""Light clients on loopback, for Polyarm and its peers. Each `join` gives a function that plays one trial."""

import asyncio
import html
import random
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import numpy as np
from aiohttp import ClientError, ClientSession, DummyCookieJar, TCPConnector

from polyarm.prolific.links import made_up_ids

Play = Callable[[], Awaitable[object]]
Join = Callable[[ClientSession, int], Awaitable[list[Play]]]


@dataclass
class Result:
    latencies_ms: list[float] = field(default_factory=list)
    failures: int = 0
    seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.latencies_ms) / self.seconds

    def __str__(self) -> str:
        median, slow = np.percentile(self.latencies_ms, [50, 99])
        return f"{self.rate:.0f} a second, p50 {median:.0f} ms, p99 {slow:.0f} ms, {self.failures} failed"

    async def time(self, request: Awaitable[object]) -> None:
        sent = time.perf_counter()
        try:
            await request
            self.latencies_ms.append(1000 * (time.perf_counter() - sent))
        except (ClientError, TimeoutError):
            self.failures += 1


def session(address: str) -> ClientSession:
    connector = TCPConnector(limit=0, keepalive_timeout=60)
    return ClientSession(address, connector=connector, cookie_jar=DummyCookieJar(), raise_for_status=True)


async def enter_polyarm(http: ClientSession, study: str) -> Play:
    """From the link to the first trial of a live run."""
    headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}

    async def post(path: str, body: object) -> dict:
        async with http.post(path, json=body, headers=headers) as reply:
            return await reply.json()

    async with http.get(f"/play/{study}") as page:
        await page.read()
    run = f"/runs/{(await post(f'/play/{study}/join', made_up_ids()._asdict()))['run']}"
    await post(f"{run}/consent", {"agrees": True})
    await post(f"{run}/instructions", {})
    view = await post(f"{run}/check", {"attempt": 1, "picked": [2, 3, 1]})

    async def play() -> None:
        due, action = view["next"], sorted(random.sample([1, 2, 3, 4], 2))
        clicks = [(arm, 400) for arm, on in enumerate(due["offer"]["initial"], 1) if on != (arm in action)]
        choice = {"position": due["position"], "action": action, "rt_ms": 500, "clicks": clicks}
        view.update(await post(f"{run}/trial", choice))

    return play


def join_polyarm(study: str) -> Join:
    async def join(http: ClientSession, count: int) -> list[Play]:
        return [await enter_polyarm(http, study) for _ in range(count)]

    return join


async def join_otree(http: ClientSession, count: int) -> list[Play]:
    async with http.post(
        "/api/sessions", json={"session_config_name": "bandit", "num_participants": count}
    ) as reply:
        code = (await reply.json())["session_wide_url"].rsplit("/", 1)[1]

    async def enter(who: int) -> Play:
        async with http.get(f"/join/{code}", params={"participant_label": f"p{who}"}) as page:
            path = re.findall(r'data-socket-url="(/live[^"]+)"', await page.text())[0]
        socket = await http.ws_connect(html.unescape(path))

        async def play() -> object:
            await socket.send_json({"arm": random.randrange(4), "rt_ms": 500.0})
            return (await socket.receive_json())["live_method_payload"]

        return play

    return [await enter(who) for who in range(count)]


async def join_bare_flask(http: ClientSession, count: int) -> list[Play]:
    def enter(who: int) -> Play:
        trials = iter(range(10**6))

        async def play() -> object:
            async with http.post(
                f"/trial/{who}", json={"trial": next(trials), "arm": 1, "rt_ms": 500}
            ) as reply:
                return await reply.json()

        return play

    return [enter(who) for who in range(count)]


async def play_trials(players: list[Play], seconds: float, every_s: float = 0) -> Result:
    """Back to back, or each at its own phase of a steady beat."""
    result, started = Result(), time.perf_counter()

    async def keep_playing(play: Play) -> None:
        due = started + random.uniform(0, every_s)
        for _ in range(240):
            if max(due, time.perf_counter()) > started + seconds:
                return
            await asyncio.sleep(due - time.perf_counter())
            await result.time(play())
            due += every_s

    await asyncio.gather(*map(keep_playing, players))
    result.seconds = time.perf_counter() - started
    return result


async def play_during(address: str, study: str, work: Callable[[], object]) -> Result:
    """Let a hundred people play a trial every 2 s, from before some work begins until it has ended."""
    async with session(address) as http:
        players, result = await join_polyarm(study)(http, 100), Result()
        working = asyncio.create_task(asyncio.to_thread(lambda: (time.sleep(0.5), work())))
        while not working.done():
            stretch = await play_trials(players, seconds=2, every_s=2)
            result.latencies_ms += stretch.latencies_ms
            result.failures, result.seconds = (
                result.failures + stretch.failures,
                result.seconds + stretch.seconds,
            )
        await working
        return result


async def arrive(http: ClientSession, study: str, count: int, seconds: float) -> Result:
    result, started = Result(), time.perf_counter()

    async def one(number: int) -> None:
        await asyncio.sleep(seconds * number / count)
        await result.time(enter_polyarm(http, study))

    await asyncio.gather(*map(one, range(count)))
    result.seconds = time.perf_counter() - started
    return result
