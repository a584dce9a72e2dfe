"""What the reader asks rather than guess, and the options that answer it."""

from collections.abc import Iterator, Mapping, Sequence

from ..errors import Option, PolyarmError
from .options import Reading


class Blank(str):
    """Stands in a message for what only the user knows."""


NAME = Blank("NAME")
NEW_LINE = "\n   "
Answers = Mapping[str, Option | Sequence[Option]]
"""The options for each case, by the words that follow "If". The likeliest comes first."""


def column(role: str, heading: str = "") -> Option:
    """Return the option that names `heading` as the column for a role. No heading means none has it."""
    return Option("columns", role, heading)


def likeliest_first(answers: Answers, are_in_order: bool) -> Answers:
    """Return the answers as they are if `are_in_order`, and otherwise reversed."""
    return answers if are_in_order else dict(reversed(list(answers.items())))


def is_complete(options: Sequence[Option]) -> bool:
    """Return whether there are options and none has a blank that the user must fill in."""
    return bool(options) and not any(Blank in (type(option.key), type(option.value)) for option in options)


class Doubt(PolyarmError):
    """A sign that the table is not what it was taken for.

    A doubt `is_settled` if the table's contents show its first answer to be right. A name never settles one.
    With `reads_on`, the reader assumes the first answer for the moment, to find the other doubts.
    """

    def __init__(
        self, finding: str, answers: Answers, is_settled: bool = False, place: str = "", reads_on: bool = True
    ) -> None:
        self.finding, self.place = finding, place
        self.answers = {
            case: [advised] if isinstance(advised, Option) else list(advised)
            for case, advised in answers.items()
        }
        first = next(iter(self.answers.values()), [])
        self.advice = first if reads_on and is_complete(first) else []
        """The options with which the reader goes on, if any."""
        self.is_settled = bool(is_settled and self.advice)
        self.further: list[Doubt] = []
        """Other doubts that were found with this one."""
        super().__init__(*([f"{place}: "] if place else []), finding, *self._answers_in_words())

    def _answers_in_words(self) -> Iterator[str | Option]:
        for case, (first, *others) in self.answers.items():
            yield from (
                f"{' ' if len(self.answers) < 3 else NEW_LINE}If {case}, add ",
                first,
                *(part for other in others for part in (" and ", other)),
                ".",
            )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PolyarmError, self.args


class DoubtfulTable(PolyarmError):
    """All the doubts about a table.

    `advised` is the reading with the first answer to each, under which the table can be read. It is None
    unless the data settle every doubt, and no `fault` remains.
    """

    def __init__(
        self,
        name: str,
        doubts: Sequence[Doubt],
        fault: PolyarmError | None,
        advised: Reading | None,
        header: list[str],
        rows: list[list[str]],
    ) -> None:
        self.doubts, self.fault, self.advised, self.header, self.rows = doubts, fault, advised, header, rows
        problems = [*doubts, *filter(None, [fault])]
        if len(problems) == 1:
            super().__init__(*([f"{name}: "] if not doubts[0].place else []), *doubts[0].args)
        else:
            listed = (
                part for count, problem in enumerate(problems, 1) for part in (f"\n{count}. ", *problem.args)
            )
            super().__init__(f"{name} raises {len(problems)} questions.", *listed)

    def leading_to(self, advice: str) -> str:
        """Return the closing lines of the message, which recommend `advice`.

        `advice` is `advised` as a front end spells it.
        """
        to_each = " to each" if len(self.doubts) > 1 else ""
        return f"\nThe data support the first answer{to_each}. To take it, use:\n  {advice}"

    def __str__(self) -> str:
        of_reading = set(Reading.model_fields)
        keywords = self.advised.model_dump(include=of_reading, exclude_defaults=True) if self.advised else {}
        advice = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return super().__str__() + (self.leading_to(advice) if advice else "")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PolyarmError, self.args
