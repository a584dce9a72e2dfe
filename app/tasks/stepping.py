"""Playing a task: the one set of rules by which the server, the simulator and the bots take a trial.

`prompt` says what is asked, `step` what an answer brings, and `state_for` what the next trial inherits.
All three are pure. Every branch is dealt beforehand, so a step picks its way by skipping dealt trials.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from .record import NOTHING, Action, Cells, Offer, TrialRecord
from .task import PRACTICE_BLOCK, BlockState, Draws, IllegalActionError, Payout, ScheduledTrial, Task

SKIPPED = "skipped trials"
"""The key under which a block's state counts them, so that the trials after them are numbered on."""


class Prompt(NamedTuple):
    block: int
    trial: int
    offer: Offer
    timeline: Mapping[str, int] = NOTHING
    block_type: str = ""
    starts_afresh: bool = False
    """Whether nothing that was learned so far holds any longer."""

    def as_json(self, for_bots: bool = False) -> dict[str, Any]:
        """Return what a browser is told. Only a rehearsal is told what a learner needs beyond the screen."""
        told: dict[str, Any] = {"block": self.block, "trial": self.trial, "offer": self.offer.as_json()}
        further: dict[str, Any] = {"timeline": self.timeline}
        if for_bots:
            further |= {"block_type": self.block_type, "starts_afresh": self.starts_afresh}
            further["variables"] = self.offer.variables
        return told | {name: value for name, value in further.items() if value}

    @classmethod
    def from_json(cls, told: Mapping[str, Any]) -> Self:
        offer = Offer.from_json(told["offer"])._replace(variables=told.get("variables", NOTHING))
        return cls(**{name: told[name] for name in cls._fields if name in told})._replace(offer=offer)


class Response(NamedTuple):
    """What someone did. By default, nothing within the time limit."""

    action: Action = None
    rt_ms: float | None = None
    clicks: Sequence[int] = ()
    """The arms that were clicked, in order."""
    was_away: bool = False
    """Whether the offer was out of sight for some of the time, so that doing nothing was no choice."""


class Feedback(NamedTuple):
    """What the participant is told after a step."""

    action: Action
    """As it was counted: where waiting is a choice, no response is that action."""
    reward: float | None
    shown: Mapping[int, float]
    loss: float | None

    def as_json(self) -> dict[str, Any]:
        told = {"action": self.action, "reward": self.reward, "shown": dict(self.shown)}
        return told if self.loss is None else told | {"loss": self.loss}

    @classmethod
    def from_json(cls, told: Mapping[str, Any]) -> Self:
        shown = {int(arm): reward for arm, reward in told["shown"].items()}
        return cls(told["action"], told["reward"], shown, told.get("loss"))


class Step(NamedTuple):
    response: Response
    feedback: Feedback
    paid: Payout
    cells: Cells
    """Its row of the trial table, which the practice has none of."""


def trial_number(as_dealt: int, state: BlockState) -> int:
    return as_dealt - int(state.get(SKIPPED, 0))


def prompt(task: Task, due: ScheduledTrial, state: BlockState) -> Prompt:
    return Prompt(
        due.block,
        trial_number(due.trial, state),
        task.offer(due.draws, state),
        due.draws.get("timeline", NOTHING),
        task.block_type(due.draws),
        due.trial == 1 and not task.carries_on(due.draws),
    )


def step(task: Task, due: ScheduledTrial, state: BlockState, response: Response) -> Step:
    """Count the response, or raise `IllegalActionError` if the rules do not allow it."""
    if response.action is not None and list(response.action) == task.withheld:
        response = Response()
    draws, action = task.current(due.draws, state), response.action
    offer = task.offer(draws, state)
    _check(task, draws, offer, response)
    if action is None and not response.was_away:
        action = task.withheld
    paid = task.time_out(draws, state) if action is None else task.pay(draws, state, action)
    told = feedback(task, draws, action, paid.reward)
    due, is_practice = due._replace(draws=draws), due.block == PRACTICE_BLOCK
    row = {} if is_practice else cells(task, due, state, offer, told, paid, len(response.clicks))
    return Step(response, told, paid, row)


def _check(task: Task, draws: Draws, offer: Offer, response: Response) -> None:
    action = response.action
    task.check_clicks(draws, action, response.clicks)
    if action is None:
        if not task.time_limit_s:
            raise IllegalActionError("This task has no time limit, so a trial cannot time out.")
    elif 0 < task.time_limit_s * 1000 < (response.rt_ms or 0):
        raise IllegalActionError("A choice after the time limit is a time-out.")
    elif len(set(action)) < len(action) or not all(arm in offer.on_offer for arm in action):
        raise IllegalActionError("Only arms on offer can be chosen, and each at most once.")
    elif task.choice_rule == "one" and len(action) != 1:
        raise IllegalActionError("Exactly one arm is chosen in this task.")
    elif offer.forced_arm is not None and list(action) != [offer.forced_arm]:
        raise IllegalActionError(f"Only arm {offer.forced_arm} can be chosen on this trial.")


def feedback(task: Task, draws: Draws, action: Action, reward: float | None) -> Feedback:
    """Return what was told of an action. `draws` are those that were `current` before it."""
    return Feedback(action, reward, task.shown(draws, action), task.loss(draws, action))


def cells(
    task: Task,
    due: ScheduledTrial,
    state: BlockState,
    offer: Offer,
    told: Feedback,
    paid: Payout,
    clicks: int,
) -> Cells:
    """Return a trial's row of the trial table, from the state and the `current` draws before it."""
    draws = due.draws
    own = task.cells(draws, state, told.action, clicks) | draws.get("timeline", {})
    return TrialRecord(
        due.block,
        trial_number(due.trial, state),
        offer,
        told.action,
        told.reward,
        told.shown,
        draws["means"],
        paid.expected_reward,
        task.block_type(draws),
        own | {"early_end_credit": paid.credit},
    ).cells()


def state_for(task: Task, following: ScheduledTrial, before: BlockState, paid: Payout) -> BlockState:
    """Return the state in which the following trial begins. `before` is that of the step just taken."""
    if following.trial == 1:
        kept = paid.state if task.carries_on(following.draws) else {}
        return {key: value for key, value in kept.items() if key != SKIPPED}
    skipped = before.get(SKIPPED, 0) + paid.skips
    return paid.state | {SKIPPED: skipped} if skipped else paid.state


def play(
    task: Task, schedule: Sequence[ScheduledTrial], respond: Callable[[int, Prompt, BlockState], Response]
) -> Iterator[Step]:
    """Yield each step of a run. `respond` is given the trial's place, its prompt and the state."""
    position, state = 0, BlockState()
    while position < len(schedule):
        due = schedule[position]
        yield (taken := step(task, due, state, respond(position, prompt(task, due, state), state)))
        position += 1 + taken.paid.skips
        if position < len(schedule):
            state = state_for(task, schedule[position], state, taken.paid)
