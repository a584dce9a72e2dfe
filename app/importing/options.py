"""What a user can tell the reader about a table."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PrivateAttr, field_validator

from ..declaration import Declaration, Groups, Pairs, Texts, Typed, option, read_number
from ..errors import Option, PolyarmError
from ..tasks.record import MAX_ARMS
from .sheets import column_key

ADD_UP = ("ignore", "confirmed")
"""The roles that gather columns, where another answer names one more."""


def _reward_codes(given: Any) -> dict[str, float]:
    if not isinstance(given, Mapping):
        pairs = [text.rpartition("=") for text in ([given] if isinstance(given, str) else given)]
        for _, equals, text in pairs:
            if not equals:
                raise PolyarmError(Option("reward_code", value=text), ": give WORD=NUMBER, such as win=1.")
        given = {word: number.replace(",", ".") for word, _, number in pairs}
    return {str(word).strip(): read_number(str(word) or "An empty cell", given[word]) for word in given}


Codes = Annotated[dict[str, float], BeforeValidator(_reward_codes)]
"""A dictionary, or texts of the form WORD=NUMBER, in which the word may be empty."""


class Reading(Declaration):
    columns: Pairs = option({}, "Columns", Typed("OURS=THEIRS", flag="column"))
    """The file's name for a column, as in reward=payoff; block= says that there is none."""
    arms: int | None = option(None, "Options in each block", Typed("N"), ge=2, le=MAX_ARMS)
    """Each block has this many arms, whatever their names in other blocks."""
    missed: Texts = option([], "Codes of a missed trial", Typed("CODE"))
    """This choice or reward marks a missed trial."""
    reward_code: Codes = option({}, "Reward for a word", Typed("WORD=NUMBER"))
    """What a word in the reward's column stands for, as in win=1; =0 is for an empty cell."""
    keep: Groups = option({}, "Use only rows", Typed("COLUMN=VALUE"))
    """Use only these rows. A * stands for any text."""
    drop: Groups = option({}, "Leave out rows", Typed("COLUMN=VALUE"))
    """Leave out these rows, as in part=practice or file=*tutorial*."""
    by: str = option("", "Parameters differ by", Typed("COLUMN"))
    """Give each participant parameters of their own for each value of this column."""
    encoding: str = option("", "Text encoding", Typed("NAME"))
    """That of the text, such as cp1250, if the guess is wrong."""
    id_column: str = option("", "Its column of IDs", Typed("NAME"))
    """In the table of participants, if it is not named participant, subject or ID."""

    _variables: tuple[str, ...] = PrivateAttr(())

    @field_validator("columns")
    @classmethod
    def _by_key(cls, columns: dict[str, str]) -> dict[str, str]:
        return {column_key(ours): theirs for ours, theirs in columns.items()}

    def with_variables(self, names: list[str]) -> Self:
        """Return a copy that knows the columns which the analysis will read, so none raises a doubt."""
        reading = self.model_copy()
        reading._variables = tuple(names)
        return reading

    def answered(self, options: Iterable[Option]) -> Self:
        """Return a copy of this reading with the options added."""
        given = self.model_dump(include=set(Reading.model_fields))
        for name, key, value in options:
            if name == "columns":
                earlier = given[name].get(key, "") if key in ADD_UP else ""
                given[name][key] = f"{earlier},{value}" if earlier else value
            elif name == "reward_code":
                given[name] |= _reward_codes(value)
            elif name in ("keep", "drop", "missed"):
                values = given[name].setdefault(key, []) if key else given[name]
                if value not in values:
                    values.append(value)
            else:
                given[name] = value
        return self.model_copy(update=given)

    def confirms(self, heading: str) -> bool:
        """Return whether the user has said that a column is right as it is read."""
        confirmed = set(map(column_key, self.columns.get("confirmed", "").split(",")))
        return bool(heading) and confirmed >= set(map(column_key, heading.split(",")))

    def analyses(self, column: str) -> bool:
        """Return whether the analysis reads a column. A variable NAME also covers NAME_1 to NAME_K."""
        key = column_key(column)
        return not {key, re.sub(r"_\d+$", "", key)}.isdisjoint(map(column_key, self._variables))

    @property
    def roles(self) -> set[str]:
        """Return the roles for which the user has named a column."""
        return {role for role, theirs in self.columns.items() if theirs}

    @property
    def named(self) -> set[str]:
        """Return the keys of the columns that `by`, `keep`, `drop` or the analysis refers to."""
        return set(map(column_key, [self.by, *self._variables, *self.keep, *self.drop])) - {""}

    def lists_values_of(self, column: str) -> bool:
        """Return whether the user has listed the values of a column to keep, and so has seen them all."""
        return column_key(column) in map(column_key, self.keep)
