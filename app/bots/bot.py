"""One bot's way through a study."""

import asyncio
import random
import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from aiohttp import ClientError, ClientSession
from numpy.random import default_rng

from ..design.questions import Question
from ..design.schema import Design
from ..errors import PolyarmError
from ..learners.agent import Agent
from ..prolific.links import made_up_ids
from ..tasks.stepping import Feedback, Prompt, Response
from ..tasks.task import PRACTICE_BLOCK, Task
from .players import Players

GIVE_UP_AFTER_S = 120
LONGEST_WAIT_S = 4


class Connection:
    def __init__(self, session: ClientSession, root: str) -> None:
        self._session, self._root = session, root
        self._headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}
        self.repeats = 0

    async def request(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        started, wait = time.monotonic(), 0.25
        while (reply := await self._try_once(path, body)) is None:
            if time.monotonic() - started > GIVE_UP_AFTER_S:
                raise PolyarmError(
                    f"{self._root} has not answered for {GIVE_UP_AFTER_S} s, so the bots gave up."
                )
            self.repeats += 1
            await asyncio.sleep(wait * random.uniform(0.5, 1))
            wait = min(2 * wait, LONGEST_WAIT_S)
        if "error" in reply:
            raise PolyarmError(f"The server refused a bot: {reply['message']}")
        return reply

    async def _try_once(self, path: str, body: dict[str, Any] | None) -> dict[str, Any] | None:
        method, url = "GET" if body is None else "POST", self._root + path
        try:
            async with self._session.request(
                method, url, json=body, headers=self._headers, allow_redirects=False
            ) as response:
                return None if response.status >= 500 or response.status == 429 else await response.json()
        except (ClientError, TimeoutError):
            return None


View = dict[str, Any]


class Acknowledged(NamedTuple):
    participant: str
    block: int
    trial: int
    reward: float | None
    latency_ms: float


class Bot:
    def __init__(
        self,
        connection: Connection,
        players: Players,
        think_ms: float,
        record: Callable[[Acknowledged], None],
    ) -> None:
        self._connection, self._players, self._think_ms, self._record = connection, players, think_ms, record
        self._rng = default_rng()

    async def take_part(self, study: str, secret: str) -> None:
        request = self._connection.request
        view = await request(f"/play/{study}/join", made_up_ids()._asdict() | {"rehearsal": secret})
        run = f"/runs/{view['run']}"
        turns = await self._players.turns_for(view["rehearsal"]["design"], lambda: request(f"{run}/design"))
        while view["page"] != "finished":
            if view.get("next"):
                practising = view["next"]["block"] == PRACTICE_BLOCK
                agent, truth = turns.next_agent(practising)
                if not practising:
                    await request(f"{run}/bot", truth)
                await self._play(view, run, turns.design.task, agent)
                view = await request(run)
            else:
                view = await request(f"{run}/{view['page']}", _answer(view["page"], turns.design))

    async def _play(self, view: View, run: str, task: Task, agent: Agent) -> None:
        due = view["next"]
        while due:
            choice = self._choice(task, agent.respond(prompt := Prompt.from_json(due)))
            # Spread around the mean, so that bots which started together do not stay in step.
            await asyncio.sleep(self._think_ms * self._rng.uniform(0.5, 1.5) / 1000)
            sent = time.perf_counter()
            reply = await self._connection.request(f"{run}/trial", choice | {"position": due["position"]})
            latency_ms = round((time.perf_counter() - sent) * 1000, 2)
            if prompt.block != PRACTICE_BLOCK and "is_pending" not in reply:
                participant = view["rehearsal"]["participant"]
                self._record(
                    Acknowledged(participant, prompt.block, prompt.trial, reply["reward"], latency_ms)
                )
            agent.take_in(Feedback.from_json(reply))
            due = reply["next"]

    def _choice(self, task: Task, response: Response) -> dict[str, Any]:
        """Return a response as a browser would send it, with a made-up response time if it has none."""
        if response.rating is not None:
            rt_ms = round(self._rng.uniform(1000, 3000), 1)
            return {"action": None, "rt_ms": rt_ms, "clicks": [], "rating": response.rating}
        if response.action is None:
            return {"action": None, "rt_ms": None, "clicks": []}
        rt_ms = response.rt_ms or round(self._rng.uniform(0.1, 0.5) * (task.time_limit_s or 4) * 1000, 1)
        arms = response.clicks
        clicks = [(arm, round(rt_ms * number / len(arms), 1)) for number, arm in enumerate(arms, 1)]
        return {"action": response.action, "rt_ms": rt_ms, "clicks": clicks}


def _answer(page: str, design: Design) -> dict[str, Any]:
    answers: dict[str, dict[str, Any]] = {
        "consent": {"agrees": True, "ticked": len(design.consent_ticks)},
        "instructions": {},
        "check": {"attempt": 1, "picked": [question.correct for question in design.check_questions]},
    }
    entered = {"entered": {question.name: _entry(question) for question in design.all_questions}}
    answers |= {"first_questions": entered, "questions": entered}
    return answers[page]


def _entry(question: Question) -> str:
    """Return the expected answer to an attention check, or any valid answer to another question."""
    expected = next(iter(question.expected), None)
    if question.kind == "text":
        return str(expected or "I am a bot.")
    if question.kind == "slider":
        return f"{question.min if expected is None else expected:f}"
    if question.kind == "number":
        return f"{min(max(0, question.min), question.max) if expected is None else expected:f}"
    if expected is None:
        return str(default_rng().integers(len(question.options)) + 1)
    return str(question.options.index(expected) + 1 if isinstance(expected, str) else int(expected))
