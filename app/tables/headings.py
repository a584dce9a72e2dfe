"""Which of a file's columns is which of the trial table's."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ..errors import PolyarmError
from .sheets import column_key
from .trial_table import COMMON_COLUMNS

NAMES = [
    *(column.name for column in COMMON_COLUMNS),
    *("choice", "phase", "features_shown", "x1_horizontal", "default_value", "clicks"),
]
PER_ARM = re.compile(r"(mean|initial|chosen|draw|x1|x2)_\d+")
ALIASES = {"subject": "participant", "subjid": "participant", "outcome": "reward"}


def is_ours(name: str) -> bool:
    return name in NAMES or bool(PER_ARM.fullmatch(name))


def per_arm(columns: Iterable[str], prefix: str) -> list[str]:
    """The columns such as `mean_1`, `mean_2`, in the order of their arms."""
    found = [name for name in columns if re.fullmatch(rf"{prefix}_\d+", name)]
    return sorted(found, key=lambda name: int(name.rpartition("_")[2]))


def expected_headings(columns: Mapping[str, str]) -> list[str]:
    return [*NAMES, *ALIASES, *filter(None, columns.values())]


def find_columns(header: Sequence[str], columns: Mapping[str, str], name: str) -> dict[str, int]:
    """The place of each column, by our name for it. Other columns keep their own names."""
    keys = [column_key(heading) for heading in header]
    listing = "Its columns are " + ", ".join(heading[:40] for heading in header[:40] if heading)
    mapped = {column_key(ours): column_key(theirs) for ours, theirs in columns.items()}
    for ours, theirs in mapped.items():
        if not is_ours(ours):
            raise PolyarmError(
                f"--column {ours}={theirs}: the trial table has no column {ours}. "
                "Our name comes first, as in --column reward=payoff."
            )
        if theirs and theirs not in keys:
            raise PolyarmError(f"{name} has no column {theirs} to read as {ours}. {listing}.")

    sources = [(ours, place) for ours, theirs in mapped.items() for place in _places(keys, theirs)]
    for place, key in enumerate(keys):
        alias = ALIASES.get(key)
        ours = alias if alias and alias not in keys and alias not in mapped else key
        if key and key not in mapped.values() and ours not in mapped:
            sources.append((ours if is_ours(ours) else header[place], place))
    places: dict[str, int] = {}
    for ours, place in sources:
        if places.setdefault(ours, place) != place and is_ours(ours):
            raise PolyarmError(
                f'{name}: both "{header[places[ours]]}" and "{header[place]}" could be {ours}; '
                f"rename or delete one, or pick one with --column {ours}=NAME."
            )
    _check_complete(list(places), name, listing)
    return places


def _places(keys: list[str], wanted: str) -> list[int]:
    return [place for place, key in enumerate(keys) if wanted and key == wanted]


def _check_complete(found: list[str], name: str, listing: str) -> None:
    subsets = bool(per_arm(found, "chosen"))
    if subsets and "choice" in found:
        raise PolyarmError(
            f"{name} has both choice and chosen_ columns. If any subset of arms could be chosen, add "
            "--column choice= ; if one arm was picked, delete the chosen_ columns."
        )
    needed = ["participant", "reward"] if subsets else ["participant", "choice", "reward"]
    if absent := [column for column in needed if column not in found]:
        options = " ".join(f"--column {column}=NAME" for column in absent)
        raise PolyarmError(f"{name} has no {' or '.join(absent)} column; name it with {options}. {listing}.")
    for prefix in ("mean", "initial", "chosen", "x1", "x2"):
        arms = per_arm(found, prefix)
        if arms != [f"{prefix}_{arm}" for arm in range(1, len(arms) + 1)]:
            raise PolyarmError(f"{name} has {', '.join(arms)}; number them from {prefix}_1 without a gap.")
