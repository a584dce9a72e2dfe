"""Finding the model requirements that a task meets."""

from collections import defaultdict
from collections.abc import Hashable

from numpy.random import default_rng

from .record import GRID_SIZE, needs_variable
from .task import PRACTICE_BLOCK, Task


def provided_by(task: Task) -> set[str]:
    """Return the model requirements that this task meets, such as "binary" rewards, from an example run."""
    played = [trial for trial in task.deal(default_rng(0)) if trial.block != PRACTICE_BLOCK]
    offers = [task.offer(trial.draws, {}) for trial in played]
    amounts: dict[Hashable, set[float]] = defaultdict(set)
    on_offer, shows_more = defaultdict(set), False
    for (block, _, draws), offer in zip(played, offers, strict=True):
        paid = (task.pay(draws, {}, [arm]).reward for arm in offer.on_offer[:2])
        amounts[block, offer.context].update(amount for amount in paid if amount is not None)
        on_offer[block, offer.context].add(frozenset(offer.on_offer))
        shows_more |= len(task.shown(draws, offer.on_offer[:1])) > 1
    paid_ever = set().union(*amounts.values()) or {0}
    has = {
        "two": all(len(offer.on_offer) == 2 for offer in offers),
        "same": all(len(offered) == 1 for offered in on_offer.values()),
        "binary": all(len(paid) <= 2 for paid in amounts.values()),
        "losses": min(paid_ever) < 0 < max(paid_ever) or "loss" in (column.name for column in task.columns()),
        "go": task.withheld is not None,
        "pressed": task.withheld is None,
        "pairs": len({(offer.context, frozenset(offer.on_offer)) for offer in offers}) > 1,
        "unchosen": shows_more,
        "steps": task.choices > 1,
        "second_arms": any(offer.variables.get("second_arms", 0) > 1 for offer in offers),
        "grid": GRID_SIZE[0] in task.own_columns,
        "single": len({offer.context for offer in offers}) == 1,
        "rating": any(rating.name == "rating" for rating in task.ratings),
        "rated_outcome": any(
            rating.name == "rating" and rating.when != "before_outcome" for rating in task.ratings
        ),
    }
    variables = (
        needs_variable(name, isinstance(values, list))
        for name, values in offers[-1].variables.items()
        if all(name in offer.variables for offer in offers)
    )
    usual = task.choice_rule, "fixed", "times", *offers[-1].inputs
    return {*usual, *variables, *(name for name, is_so in has.items() if is_so)}
