"""Places on the screen: the columns that say what stood in each, and the place that a response stands for."""

import numpy as np
import pandas as pd

from .cells import changes
from .headings import words
from .numerals import readings

SIDES = ["left", "middle", "centre", "center", "right"]
MOST_COLUMNS = 200


def places_of(labels: pd.Series, headings: list[str]) -> dict[str, int]:
    """Return the place, from 0, that each response stands for, leaving out any that does not say."""
    names, count = labels.dropna().unique(), len(headings)
    if all(map(readings, names)):
        numbers = {name: max(readings(name).values()) for name in names}
        low, high = min(numbers.values(), default=0), max(numbers.values(), default=0)
        if len(names) == count and low == -high:  # around the middle of the screen
            return {name: place for place, name in enumerate(sorted(numbers, key=numbers.__getitem__))}
        first = 0 if 0 in numbers.values() else 1 if count in numbers.values() else np.nan
        return {
            name: int(number - first) for name, number in numbers.items() if number - first in range(count)
        }
    sides = {name: name.removeprefix("arrow") for name in names}
    named = {
        name: [
            place
            for place, heading in enumerate(headings)
            if any(word == side or (side in SIDES and word == side[0]) for word in words(heading))
        ]
        for name, side in sides.items()
    }
    if not any(named.values()) and len(names) == count and set(sides.values()) <= set(SIDES):
        return {name: place for place, name in enumerate(sorted(names, key=lambda n: SIDES.index(sides[n])))}
    return {name: found[0] for name, found in named.items() if len(found) == 1}


def places_in_order(labels: pd.Series, headings: list[str]) -> dict[str, int]:
    """Return the place, from 0, of each response. Two keys such as f and j go by the alphabet."""
    names = sorted(labels.dropna().unique())
    are_two_keys = len(names) == len(headings) == 2
    return places_of(labels, headings) or {name: place for place, name in enumerate(names) if are_two_keys}


def at_places(columns: pd.DataFrame, places: pd.Series) -> pd.Series:
    """Return each row's cell in the column of its place, or NaN where it has no place."""
    picked = columns.to_numpy(object)[np.arange(len(columns)), places.fillna(0).astype(int)]
    return pd.Series(picked, columns.index, object).where(places.notna())


def places_on_screen(labels: pd.DataFrame, episodes: pd.Series) -> list[list[str]]:
    """Return the sets of columns that draw on the same names, and never show one name twice in a row."""
    varying = [
        name
        for name, entries in labels.items()
        if entries.nunique() < len(entries) / 2 and changes(entries, episodes).any()
    ]
    values = {name: set(labels[name].dropna()) for name in varying[:MOST_COLUMNS]}
    groups: list[list[str]] = []
    for name, entries in values.items():
        fitting = (
            group
            for group in groups
            if any(3 * len(entries & values[other]) >= len(entries | values[other]) for other in group)
            and not labels[group].eq(labels[name], axis=0).any(axis=None)
        )
        if group := next(fitting, None):
            group.append(name)
        else:
            groups.append([name])
    return [group for group in groups if len(group) > 1]
