"""A schedule's further columns: amounts, labels, cues and losses, which are shown, and its own variables."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from ..record import Column
from ..sheet import NUMBER, SheetRow, TaskSheet
from .row import Row

SHOWN = re.compile(r"(amount|label|loss)_\d+|cue")
MAX_TEXT = 80
TAKEN = re.compile(
    r"participant|condition|excluded|overruled|simulated|timed_out|reloads|reward|expected_reward|choice"
    r"|forced|clicks|go|loss|early_end_credit|outcome_seen|carry_on|picture"
    r"|default_value|x1_horizontal|(features|initial)_shown"
    r"|grid_(width|height)|second_(choice|arms)|n_states|common_state(_\d+)?"
    r"|(rt|onset|outcome_onset|fixation|outcome_delay|interval)_ms"
    r"|(shown|chosen|picture|chance|initial|x1|x2|x1_horizontal)_\d+"
)
"""Names that mean something else in a trial table."""


def exported_name(column: str) -> str:
    return f"schedule_{column}" if TAKEN.fullmatch(column) else column


class FurtherColumns(NamedTuple):
    shown: list[str]
    variables: dict[str, bool]
    """The variables by name, each with whether it holds numbers."""
    of_arms: set[str]
    """Each NAME whose variables NAME_1 to NAME_K all hold numbers."""
    arms: int

    @classmethod
    def of(cls, sheet: TaskSheet, known: Collection[str], arms: int, shows: bool) -> Self:
        others = [name for name in sheet.columns if name and name not in known]
        shown = [name for name in others if shows and SHOWN.fullmatch(name)]
        for prefix in "amount", "label", "loss":
            found = {name for name in shown if name.startswith(prefix)}
            if found and found != set(_numbered(prefix, arms)):
                sheet.refuse(f"give each arm its {prefix}, in the columns {prefix}_1 to {prefix}_{arms}")
        variables = {
            name: all(_is_number(row, name) for row in sheet.rows)
            for name in others
            if name not in shown and any(row.text(name) for row in sheet.rows)
        }
        prefixes = {name.removesuffix("_1") for name in variables if not TAKEN.fullmatch(name)}
        of_arms = {stem for stem in prefixes if all(map(variables.get, _numbered(stem, arms)))}
        return cls(shown, variables, of_arms - variables.keys(), arms)

    def exported(self) -> list[Column]:
        return [
            Column(exported_name(name), "number" if is_number else "string", f"The schedule's column {name}")
            for name, is_number in self.variables.items()
        ]

    def read(self, row: SheetRow, offered: list[int]) -> dict[str, Any]:
        """Return the fields of a `Row` that these columns give."""
        trial: dict[str, Any] = {}
        if "amount_1" in self.shown:
            columns = enumerate(_numbered("amount", self.arms), 1)
            trial["amounts"] = [row.number(name, required=arm in offered) or 0 for arm, name in columns]
        if "loss_1" in self.shown:  # people write a loss with a minus sign or without
            trial["losses"] = [abs(row.number(name, False) or 0) for name in _numbered("loss", self.arms)]
        if "label_1" in self.shown:
            trial["labels"] = [_text(row, name) for name in _numbered("label", self.arms)]
        if "cue" in self.shown:
            trial["cue_shown"] = _text(row, "cue")
        variables: dict[str, Any] = {
            exported_name(name): _number(row, name) if is_number else row.text(name)
            for name, is_number in self.variables.items()
        }
        for prefix in self.of_arms:
            variables[prefix] = [variables.pop(name) for name in _numbered(prefix, self.arms)]
        return trial | {"variables": variables} if variables else trial


def paying_amounts(row: SheetRow, trial: Row) -> Row:
    """Return the trial with its means and draws in points, where the arms show amounts.

    In such a file, a mean is a chance to win, and a draw says whether the arm wins.
    """
    for arm, (draw, amount) in enumerate(zip(trial.rewards, trial.amounts, strict=False), 1):
        if draw not in (None, 0, 1, amount):
            row.refuse(f"draw_{arm}", "give 1 if the arm wins its amount, and 0 if not")
    rewards = [draw and amount for draw, amount in zip(trial.rewards, trial.amounts, strict=False)]
    if trial.means_are_draws:
        return trial._replace(rewards=rewards, means=rewards)
    for arm, chance in enumerate(trial.means, 1):
        if not 0 <= (chance or 0) <= 1:
            row.refuse(f"mean_{arm}", "give the arm's chance to win its amount, from 0 to 1")
    pairs = zip(trial.means, trial.amounts, strict=True)
    means = [chance and round(chance * amount, 6) for chance, amount in pairs]
    return trial._replace(rewards=rewards, means=means, chances=trial.means)


def _numbered(prefix: str, arms: int) -> list[str]:
    return [f"{prefix}_{arm}" for arm in range(1, arms + 1)]


def _is_number(row: SheetRow, column: str) -> bool:
    """Return whether a cell is empty or holds a number. A code such as 007 counts as a name."""
    text = row.text(column).replace("−", "-")
    return not text or bool(NUMBER.fullmatch(text) and not re.match(r"0\d", text))


def _number(row: SheetRow, column: str) -> float | None:
    text = row.text(column).replace("−", "-")
    return float(text.replace(",", ".")) if text else None


def _text(row: SheetRow, column: str) -> str:
    if len(row.cells[column]) > MAX_TEXT:
        row.refuse(column, f"give at most {MAX_TEXT} characters, which fit on a phone")
    return row.cells[column]
