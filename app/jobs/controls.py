"""What the dashboard calls each option, so that a message can name the control that mends it."""

from typing import NamedTuple

from ..analysis.options import Fitting, Power, Recovery
from ..errors import Option
from ..importing.doubts import Blank

BLANKS = ("NAME", "COLUMN", "N", "FILE", "VALUE", "")
"""What a message writes where only the user knows the value."""


class Role(NamedTuple):
    label: str
    hint: str
    menus: int = 1


ROLES = {
    "participant": Role("Participant", "With none, each file is one person."),
    "choice": Role("Choice", "What was picked."),
    "reward": Role("Reward", "What it paid, or a column for each place.", menus=9),
    "trial": Role("Trial", "With none, the rows are in order."),
    "block": Role("Block", "Learning starts afresh in each.", menus=2),
    "condition": Role("Group", "What you compare between people."),
    "forced": Role("Forced choice", "True or 1 where they had no choice."),
    "context": Role("Interleaved problem", "A pair or a cue, each learned by itself."),
    "loss": Role("Loss", "Taken off the reward."),
    "offered": Role("Options on offer", "A column for each place on the screen.", menus=9),
    "position": Role("Side chosen", "If the choice is a place among those on offer."),
    "offer_code": Role("Code for the offer", "Each value stands for the options chosen under it."),
    "flipped": Role("Change of sides", "If the choice is a side, and two options swap with this."),
    "winner": Role("Winning option", "In place of a reward: 1 if it was chosen, else 0."),
    "go": Role("Go or no-go", "In place of a choice. Empty, 0 or false is no-go."),
    "restart": Role("Start of a new problem", "True or 1 on its first trial, or a count that starts again."),
    "timed_out": Role("Missed trial", "True or 1 where the choice was not their own, or came too late."),
    "state": Role("Second state", "In a two-step task: where the first choice led."),
    "second_choice": Role("Second choice", "What was picked in that state."),
    "grid": Role("Tile of a grid", "In place of a choice: its column, and then its row.", menus=2),
    "rating": Role("Rating", "Of mood or confidence. Empty where none was asked."),
    "phase": Role("Training or test", "Test trials are predicted, and not learned from."),
    "block_type": Role("Type of block", "Such as gain or loss."),
    "rt_ms": Role("Response time", "In milliseconds or seconds."),
    "ignore": Role("Of no concern", "Not asked about.", menus=9),
    "confirmed": Role("Confirmed", "Right as it is read, and not asked about.", menus=9),
}
CONTROLS = {
    name: str(field.title) for kind in (Recovery, Power, Fitting) for name, field in kind.model_fields.items()
}


def as_control(option: Option) -> str:
    """Return an option as a message names it on the dashboard: its control's label, with any value."""
    if option.name == "columns":
        label = ROLES[option.key].label if option.key in ROLES else option.key or "Columns"
        value = str(option.value or "no such column") if option.key else ""
    elif option.name == "reward_code" and option.value:
        word, _, number = str(option.value).rpartition("=")
        return f"“Reward for {word or 'an empty cell'}{'' if number == 'N' else f': {number}'}”"
    else:
        label = CONTROLS[option.name]
        value = f"{option.key} is {option.value or 'empty'}" if option.key else str(option.value)
    is_blank = isinstance(option.value, Blank) or value in BLANKS or (option.value and option.value in BLANKS)
    return f"“{label}”" if is_blank else f"“{label}: {value}”"
