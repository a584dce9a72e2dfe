"""Playing a task: the one set of rules by which the server, the simulator and the bots take a step.

`prompt` says what is asked, `step` what an answer brings, and `state_for` what the next step inherits.
All three are pure. Every branch is dealt beforehand, so a step picks its way by skipping dealt steps.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from numpy.random import Generator, default_rng

from .ratings import Rating
from .record import NOTHING, Action, Cells, Offer, TrialRecord
from .steps import CHOSEN, Progress, in_steps, place_of
from .task import PRACTICE_BLOCK, BlockState, Draws, IllegalActionError, Payout, ScheduledTrial, Task

SKIPPED = "skipped trials"
"""The key under which a block's state counts skipped trials, so that later ones are numbered without a gap.
"""


class Prompt(NamedTuple):
    block: int
    trial: int
    offer: Offer
    timeline: Mapping[str, int] = NOTHING
    block_type: str = ""
    starts_afresh: bool = False
    """Whether nothing that was learned so far holds any longer."""
    step: int = 0
    """The step's place in the trial, from 0."""
    rating: str = ""
    """The name of the rating that is asked for. The offer is then that of the choice before it."""
    rated_outcome: Mapping[str, Any] = NOTHING
    """The feedback that was shown, for a rating that is asked beneath it."""

    def as_json(self, for_bots: bool = False) -> dict[str, Any]:
        """Return the prompt as a browser gets it. Bots also get what a learner needs beyond the screen."""
        told: dict[str, Any] = {"block": self.block, "trial": self.trial, "offer": self.offer.as_json()}
        further: dict[str, Any] = {"timeline": self.timeline}
        further |= {"step": self.step, "rating": self.rating, "rated_outcome": self.rated_outcome}
        if for_bots:
            further |= {"block_type": self.block_type, "starts_afresh": self.starts_afresh}
            further["variables"] = self.offer.variables
        return told | {name: value for name, value in further.items() if value}

    @classmethod
    def from_json(cls, told: Mapping[str, Any]) -> Self:
        offer = Offer.from_json(told["offer"])._replace(variables=told.get("variables", NOTHING))
        return cls(**{name: told[name] for name in cls._fields if name in told})._replace(offer=offer)


class Response(NamedTuple):
    """A participant's answer to one step. The default is no response within the time limit."""

    action: Action = None
    rt_ms: float | None = None
    clicks: Sequence[int] = ()
    """The arms that were clicked, in order."""
    was_away: bool = False
    """Whether the offer was out of sight for some of the time, so that doing nothing was no choice."""
    rating: float | None = None


class Feedback(NamedTuple):
    """What the participant is told after a step."""

    action: Action
    """The action as it was counted. In go/no-go, no response counts as the no-go action."""
    reward: float | None
    shown: Mapping[int, float]
    loss: float | None
    is_pending: bool = False
    """Whether no outcome follows this step."""

    def as_json(self) -> dict[str, Any]:
        told = {"action": self.action, "reward": self.reward, "shown": dict(self.shown)}
        told |= {"is_pending": True} if self.is_pending else {}
        return told if self.loss is None else told | {"loss": self.loss}

    @classmethod
    def from_json(cls, told: Mapping[str, Any]) -> Self:
        shown = {int(arm): reward for arm, reward in told["shown"].items()}
        return cls(told["action"], told["reward"], shown, told.get("loss"), "is_pending" in told)


class Step(NamedTuple):
    response: Response
    feedback: Feedback
    paid: Payout | None
    """The trial's payout, or None unless its outcome follows this step."""
    cells: Cells
    """The step's part of the trial's row. It is empty in the practice."""
    advance: int
    """How many positions further the next step is."""
    state: BlockState


def trial_number(as_dealt: int, state: BlockState) -> int:
    return as_dealt - int(state.get(SKIPPED, 0))


def prompt(task: Task, due: ScheduledTrial, state: BlockState) -> Prompt:
    """Return what the participant is asked at this step: an offer to choose from, or a rating."""
    progress = Progress.of(task, due, state)
    draws, rating, timeline = progress.draws, progress.rating, progress.draws.get("timeline", NOTHING)
    asked = Prompt(
        due.block,
        trial_number(due.trial, state),
        task.offer(progress.latest(draws), progress.state),
        timeline,
        task.block_type(draws),
        due.trial == 1 and not progress.place and not task.carries_on(draws),
    )
    if not progress.place:
        return asked
    waits = {name: wait for name, wait in timeline.items() if name != "fixation_ms"}
    asked = asked._replace(timeline=waits, step=progress.place, rating=rating.name if rating else "")
    if not (rating and rating.when == "after_outcome"):
        return asked
    latest = progress.latest(task.current(draws, progress.state))
    seen = feedback(task, latest, progress.actions[-1], _payout(progress, latest).reward)
    return asked._replace(rated_outcome=seen.as_json())


def step(task: Task, due: ScheduledTrial, state: BlockState, response: Response) -> Step:
    """Apply a response to a step, and return its feedback, its cells and the state that follows.

    A response that the rules do not allow raises `IllegalActionError`.
    """
    progress = Progress.of(task, due, state)
    first = task.current(progress.draws, progress.state)
    draws = progress.latest(first)
    offer = task.offer(draws, progress.state)
    first_offer = offer if draws is first else task.offer(first, progress.state)
    if rating := progress.rating:
        _check_rating(rating, response)
        own = {rating.name: response.rating, f"{rating.name}_rt_ms": response.rt_ms}
    else:
        if response.action is not None and list(response.action) == task.withheld:
            response = Response()
        _check(task, draws, offer, response)
        is_no_go = response.action is None and not response.was_away
        progress = progress.after(task.withheld if is_no_go else response.action)
        own = {"second_rt_ms": response.rt_ms} if progress.place else {}
    following, pays, action = progress.following, progress.pays, progress.actions[-1]
    paid = _payout(progress, draws) if pays or following is None else None
    row: Cells = {"block": due.block, "trial": trial_number(due.trial, state)}
    told = Feedback(action, None, NOTHING, None, is_pending=True)
    if pays and paid:
        told = feedback(task, draws, action, paid.reward)
        if due.block != PRACTICE_BLOCK:
            row = cells(
                task, due._replace(draws=draws), progress.state, first_offer, told, paid, len(response.clicks)
            )
            if row["choice"] and (first_action := progress.actions[0]):
                row["choice"] = first_action[0]
    row, paid_now = {} if due.block == PRACTICE_BLOCK else row | own, paid if pays else None
    if following is not None:
        return Step(
            response, told, paid_now, row, following - progress.place, state | {CHOSEN: progress.actions}
        )
    assert paid
    skipped = state.get(SKIPPED, 0) + paid.skips
    after = paid.state | {SKIPPED: skipped} if skipped else paid.state
    return Step(response, told, paid_now, row, task.steps * (1 + paid.skips) - progress.place, after)


def told_again(
    task: Task, due: ScheduledTrial, state: BlockState, action: Action, reward: float | None
) -> Feedback:
    """Rebuild the feedback of a stored step from its action and reward, so that it can be sent again."""
    progress = Progress.of(task, due, state)
    if not progress.after(action).pays:
        return Feedback(action, None, NOTHING, None, is_pending=True)
    return feedback(task, progress.latest(task.current(progress.draws, progress.state)), action, reward)


def _payout(progress: Progress, draws: Draws) -> Payout:
    task, action = progress.task, progress.actions[-1]
    return task.time_out(draws, progress.state) if action is None else task.pay(draws, progress.state, action)


def _check_rating(rating: Rating, response: Response) -> None:
    if response.action is not None or response.clicks:
        raise IllegalActionError("This step asks for a rating, and not for a choice.")
    if response.rating is None or abs(rating.nearest(response.rating) - response.rating) > rating.step / 1000:
        raise IllegalActionError("A rating is one of the points of its scale.")


def _check(task: Task, draws: Draws, offer: Offer, response: Response) -> None:
    action = response.action
    if response.rating is not None:
        raise IllegalActionError("This step asks for a choice, and not for a rating.")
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
    """Return the feedback for an action. `draws` are the trial's `current` draws before that action."""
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


def state_for(task: Task, following: ScheduledTrial, taken: Step) -> BlockState:
    """Return the state in which the following step begins."""
    if following.trial > 1 or place_of(following):
        return taken.state
    kept = taken.state if task.carries_on(Progress.of(task, following, {}).draws) else {}
    return {key: value for key, value in kept.items() if key != SKIPPED}


def play(
    task: Task,
    schedule: Sequence[ScheduledTrial],
    respond: Callable[[int, Prompt, BlockState], Response],
    rng: Generator | None = None,
) -> Iterator[Step]:
    """Yield each step of a run. `respond` is given the trial's place, the step's prompt and the state.

    `rng` decides which trials have ratings.
    """
    steps, position, state = in_steps(task, schedule, rng or default_rng(0)), 0, BlockState()
    while due := steps.get(position):
        yield (
            taken := step(task, due, state, respond(position // task.steps, prompt(task, due, state), state))
        )
        position += taken.advance
        if position in steps:
            state = state_for(task, steps[position], taken)
