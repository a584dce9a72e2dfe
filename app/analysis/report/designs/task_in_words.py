"""A task in the sentences of a Methods section."""

from collections.abc import Callable, Iterator

from ....tasks.bandit.rules import Bandit
from ....tasks.combinatorial.rules import Combinatorial
from ....tasks.contextual.rules import Contextual
from ....tasks.grid.rules import Grid
from ....tasks.ratings import Rating
from ....tasks.restless.rules import Restless
from ....tasks.states.rules import States
from ....tasks.task import Task
from ...presentation.parts import listing
from .bandit_in_words import bandit_in_words

HIDDEN = {"total": "their running total", "count": "the count of trials", "timer": "a timer"}
MOMENTS = {
    "before_outcome": "between the choice and its outcome",
    "after_outcome": "beneath the outcome",
    "by_itself": "on a screen of its own after the trial",
}


def task_in_words(task: Task, describe: Callable[[Task], str] | None = None) -> str:
    """Describe a task's source, rules and procedure. A plugin gives its rules by `describe`."""
    source = f"The task was adapted from {task.adapted_from.removesuffix('.')}." if task.adapted_from else ""
    return " ".join(filter(None, [source, (describe or _rules)(task), *_procedure(task)]))


def _rules(task: Task) -> str:
    match task:
        case Bandit():
            return bandit_in_words(task)
        case Combinatorial():
            return _combinatorial(task)
        case Contextual():
            return _contextual(task)
        case Restless():
            return _restless(task)
        case States():
            return _states(task)
        case Grid():
            return _grid(task)
    return ""


def _combinatorial(task: Combinatorial) -> str:
    which = "each pair of means" if task.pairs_swap_independently else "one pair of means"
    return (
        "As in Deng et al. (2024), a trial paid the sum of the chosen arms' draws, which were normal with "
        f"an SD of {task.reward_sd:g} around means of {listing(task.means).replace('-', '−')}. Before each "
        f"trial, {which} traded places with a probability of {task.swap_probability:g}. Choosing no arm "
        f"paid a default of {task.default_max}, which fell by {task.default_step} when taken, to no less "
        f"than {task.default_min}, and rose as much after {task.default_recovery_trials} trials without it."
    )


def _contextual(task: Contextual) -> str:
    first, second = task.weights
    seen = "drawn as the two lines of an L" if task.show_features else "not shown"
    test = f" Each block ended with {task.test_trials} choices among three new arms, without feedback."
    return (
        f"As in Stojic et al. (2015), each arm had two features, drawn evenly from {task.feature_min:g} to "
        f"{task.feature_max:g}, and paid {first:g} times the first plus {second:g} times the second, with "
        f"normal noise of SD {task.noise_sd:g}. The features were {seen}."
        f"{test * (task.trials_per_block > task.trials)}"
    )


def _restless(task: Restless) -> str:
    return (
        f"As in Daw et al. (2006), each arm's mean drifted: on every trial it kept {task.persistence:.2%} "
        f"of its distance from {task.centre} and took a normal step with an SD of {task.step_sd:g}. Rewards "
        f"were normal around it with an SD of {task.reward_sd:g}, rounded and held within {task.reward_min} "
        f"to {task.reward_max}."
    )


def _states(task: States) -> str:
    count = len(task.starts)
    start = f"one of {count} start states, equally often" if count > 1 else "the same start state"
    chance = "always" if task.transition == 1 else f"with a probability of {task.transition:g}"
    rare = "" if task.transition == 1 else ", and otherwise to another"
    second = f"chose one of {task.second_arms} arms" if task.second_arms > 1 else "pressed its one arm"
    what = "chance of paying 1" if task.rewards == "binary" else "reward, which was rounded,"
    return (
        f"A trial began in {start}. Each arm there led to its own one of {len(task.second_states)} second "
        f"states {chance}{rare}. In that state, participants {second}. Each such arm's {what} took a normal "
        f"step with an SD of {task.walk_sd:g} on every trial, reflected at {task.walk_low:g} and "
        f"{task.walk_high:g}. Pictures were assigned at random for each participant, and their places were "
        f"shuffled on each trial.{' The practice had the same transitions.' * bool(task.practice_trials)}"
    ).replace("at -", "at −")


def _grid(task: Grid) -> str:
    is_varied = task.long_trials not in (0, task.trials)
    lengths = f"{task.trials} or {task.long_trials}, in turn," if is_varied else task.trials
    return (
        f"The arms were the tiles of a grid of {task.width} by {task.height}. Each block had a new map, "
        f"drawn from a Gaussian process with an RBF kernel and a length scale of {task.length_scale:g}, and "
        f"scaled to means from {task.lowest_mean} to between {task.highest_mean[0]} and "
        f"{task.highest_mean[1]}. Rewards had normal noise with an SD of {task.reward_sd:g}, were rounded, "
        f"and stayed in view on their tiles. A block had one forced choice of a random tile, and then "
        f"{lengths} free choices."
    )


def _rating(rating: Rating) -> str:
    least, most = rating.every[0], rating.every[-1]
    how_often = "every trial" if most == 1 else f"every {f'{least} to ' * (least < most)}{most} trials"
    control = "a slider without a starting position" if rating.kind == "slider" else "a scale"
    return (
        f"On {how_often}, participants answered “{rating.question}” {MOMENTS[rating.when]}, on {control}, "
        f"from {rating.lowest:g} to {rating.highest:g} in steps of {rating.step:g}."
    ).replace(" -", " −")


def _procedure(task: Task) -> Iterator[str]:
    """Yield sentences on the settings that all tasks share, such as timing and ratings."""

    def lasting(wait: list[int]) -> str:
        return f"{wait[0]:,} ms" if wait[0] == wait[-1] else f"{wait[0]:,} to {wait[-1]:,} ms, drawn evenly"

    if task.fixation_ms:
        yield f"A trial opened with a fixation cross for {lasting(task.fixation_ms)}."
    if task.time_limit_s:
        yield f"A choice had to be made within {task.time_limit_s:g} s."
    if task.outcome_delay_ms:
        end = "that time" if task.withheld else "the choice"
        yield f"The outcome followed {end} by {lasting(task.outcome_delay_ms)}."
    yield f"The outcome was shown for {task.feedback_ms:,} ms{', as money' if task.show_money else ''}."
    if task.outcome_pictures:
        pictures = [f"{picture.alt} stood for {picture.reward:g}" for picture in task.outcome_pictures]
        yield f"Among the outcomes, {listing(pictures)}."
    if task.interval_ms:
        yield f"The screen was then empty for {lasting(task.interval_ms)}."
    yield from map(_rating, task.ratings)
    if hidden := [HIDDEN[name] for name in task.hide if name in HIDDEN]:
        yield f"Participants did not see {listing(hidden, 'or')}."
    if task.start_key:
        yield "Each block whose start was marked began at the scanner's signal."
    if task.yoked:
        yield "All runs shared one schedule of rewards."
