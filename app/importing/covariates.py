"""A table with a row for each participant, and the values in it that an analysis takes."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import Option, PolyarmError
from ..tables.trial_table import SESSION_COLUMN
from .cells import TableOrigin, as_label, as_levels, as_text, some
from .columns import is_empty
from .doubts import NAME
from .files import with_index_as_columns
from .headings import ALIASES, columns_in_words, place_of
from .missed import looks_like_a_code
from .numerals import decimal_mark, readings
from .sheets import column_key, read_sheet

MAX_BYTES = 50_000_000
RANGE = r"(?i)([<>≤≥]=?|over|under|more than|less than) ?[\d.]+|[\d.]+ ?(\+|or \w+|(-|–|to) ?[\d.]+)"
"""A level among numbers, such as 3+."""
MOST_LEVELS, MOST_NAMED = 12, 30


def read_covariates(table: str | PathLike[str] | pd.DataFrame, id_column: str = "") -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        frame = with_index_as_columns(table)
        return _by_participant(frame.set_axis(frame.index + 1), "The covariates", id_column)
    with Path(table).open("rb") as file:
        return parse_covariates(file.read(MAX_BYTES + 1), Path(table).name, id_column)


def parse_covariates(content: bytes, name: str, id_column: str = "") -> pd.DataFrame:
    """Parse a file into a table that is indexed by participant, with the cells as they are."""
    return _by_participant(covariate_cells(content, name), name, id_column)


def covariate_cells(content: bytes, name: str) -> pd.DataFrame:
    sheet = read_sheet(content, name, ["participant", "id", *ALIASES], MAX_BYTES)
    rows = dict(sheet.rows)
    return pd.DataFrame(list(rows.values()), list(rows), sheet.header, object)


def likely_id_column(header: Sequence[str]) -> str:
    """Return the one heading that seems to hold the participants' IDs, or "" if there is not just one."""
    for names in ["participant"], [key for key, ours in ALIASES.items() if ours == "participant"], ["id"]:
        if found := [heading for heading in header if column_key(heading) in names]:
            return found[0] if len(found) == 1 else ""
    return ""


def _by_participant(frame: pd.DataFrame, name: str, id_column: str = "") -> pd.DataFrame:
    header = list(map(str, frame))
    if not (id_column := id_column or likely_id_column(header)):
        problem = f"{name} has no one column named participant or ID; say which holds the IDs with "
        raise PolyarmError(problem, Option("id_column", value=NAME), f". {columns_in_words(header)}.")
    place = place_of(id_column, header, name, "of IDs")
    if {"participant", SESSION_COLUMN, "revision"} <= set(header):
        frame = _first_of_each_person(frame)
    who = as_text(frame.iloc[:, place])
    TableOrigin([name]).refuse(
        who.duplicated() & (who != ""), 'participant "{}" has a second row; keep one.', who
    )
    header = [
        "participant" if at == place else "" if column_key(heading) == "participant" else heading
        for at, heading in enumerate(header)
    ]
    return frame.set_axis(header, axis="columns").set_axis(who.rename(None)).drop(index="", errors="ignore")


def _first_of_each_person(runs: pd.DataFrame) -> pd.DataFrame:
    """Reduce an export of all sessions to a row for each person, with each column's first value."""
    filled = runs.mask(runs == "").groupby(runs["participant"]).transform("first")
    return filled.fillna("").drop_duplicates("participant")


def find_covariates(
    trials: pd.DataFrame, names: Sequence[str], others: pd.DataFrame | None, of_formulas: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table of the named covariates by participant, and notes of who lacks a value.

    Each is looked for in `trials` and then in `others`. A column holds numbers, or levels as text, with NaN
    where no value is given. A message blames a formula for the names in `of_formulas`.
    """
    people, notes = pd.DataFrame(index=trials["participant"].unique()), list[str]()
    for name in names:
        if matching := [heading for heading in trials if column_key(str(heading)) == column_key(name)]:
            values = (
                trials[matching[0]]
                .mask(is_empty(as_text(trials[matching[0]])))
                .groupby(trials["participant"])
            )
            if values.nunique().max() > 1:
                raise PolyarmError(
                    Option("effects", value=name),
                    ": it changes within a participant. To compare its values within people, give ",
                    Option("by", value=name),
                    ".",
                )
            people[name], rowless = _typed(values.first().rename(name)), people.index[:0]
        elif others is not None and column_key(name) in (
            keys := [column_key(str(header)) for header in others]
        ):
            rows = _matched(others, people.index)
            people[name] = _typed(rows.iloc[:, keys.index(column_key(name))].rename(name))
            rowless = people.index.difference(rows.index, sort=False)
        else:
            option = Option("formula" if name in of_formulas else "effects", value=name)
            raise PolyarmError(
                option, ": there is no such column. ", *_what_there_is(name, trials, others), "."
            )
        empty = people.index[people[name].isna()].difference(rowless, sort=False)
        for who, lack in (rowless, "a row in the table of participants"), (empty, f"a value of {name}"):
            if len(who):
                count = f"{len(who):,} participant{'s' if len(who) > 1 else ''}"
                notes.append(
                    f"Left out of the hierarchical fit for want of {lack}: {count} ({some(who, MOST_NAMED)})."
                )
    return people, list(dict.fromkeys(notes))


def _what_there_is(name: str, trials: pd.DataFrame, others: pd.DataFrame | None) -> list[str | Option]:
    """Return the end of the message for a missing covariate: a similar column, or where else to look."""
    headings = {
        column_key(str(heading)): heading for heading in [*trials, *([] if others is None else others)]
    }
    key = column_key(name)
    for similar in f"score_{key}", *get_close_matches(key, headings, 1, 0.8):
        if similar in headings:
            return [f"It may be {headings[similar]}"]
    if others is None:
        return ["Name a file that has it with ", Option("covariates", value="FILE")]
    return [columns_in_words(list(map(str, others)))]


def matches_in_words(others: pd.DataFrame, people: pd.Index) -> str:
    """Return a sentence that says how many of the people have a row in the table of participants."""
    rowless = people.difference(_matched(others, people).index, sort=False)
    found = f"The table of participants has a row for {len(people) - len(rowless):,} of {len(people):,}"
    return f"{found}, and none for {some(rowless, MOST_NAMED)}." if len(rowless) else f"{found}."


def _matched(others: pd.DataFrame, people: pd.Index) -> pd.DataFrame:
    """Return the rows of `others` for these people.

    An ID that is typed another way matches too, if it fits just one person and one row.
    """

    def loosely(ids: pd.Index) -> pd.Series:
        keys = ids.str.normalize("NFKC").str.casefold().str.replace(r"\s|(?<=\d)[.,]0+$", "", regex=True)
        return pd.Series(ids, keys)[~keys.duplicated(keep=False)]

    pairs = pd.concat([loosely(others.index), loosely(people)], axis=1).dropna()
    rows = others.rename(index=dict(pairs.to_numpy()))
    if not people.isin(rows.index).any():
        raise PolyarmError(
            "No participant of the covariates is among those of the trials: one has "
            f"{some(others.index[:3])}, and the other {some(people[:3])}. Spell the IDs alike."
        )
    return rows[rows.index.isin(people)]


def _typed(column: pd.Series) -> pd.Series:
    given = column[as_label(column).notna()]
    texts = as_text(given)
    is_number = texts.map(lambda text: bool(readings(text))).astype(bool)
    are_ranges = texts[~is_number].str.fullmatch(RANGE).all() and texts.nunique() <= MOST_LEVELS
    if not is_number.mean() > 0.5 or (are_ranges and not is_number.all()):
        return as_levels(column[~is_empty(as_text(column))]).astype(object)
    if not is_number.all():
        who = is_number.idxmin()
        raise PolyarmError(
            f'{column.name} is "{str(given[who])[:40]}" for {who}, among numbers; mend or empty it.'
        )
    numbered = given.set_axis(range(2, len(given) + 2))
    source = TableOrigin([f"The covariate {column.name}"], decimal_mark(texts, ","))
    numbers = source.numbers(numbered).set_axis(given.index)
    if (
        is_code := looks_like_a_code(numbers) & ~numbers.between(0, 100)
    ).any():  # 99 can be an age or a score
        raise PolyarmError(
            f"{column.name} is {numbers[is_code].iloc[0]:g} for {is_code.idxmax()}, far from every other. "
            "If that marks a missing value, empty the cell; if it is real, give the column in other units."
        )
    return numbers
