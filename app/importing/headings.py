"""Which of a file's columns is which of the trial table's."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from ..errors import PolyarmError
from ..tables.trial_table import arm_prefixes, is_ours, per_arm, single_names
from ..tasks.record import MAX_ARMS
from .doubts import Blank, Doubt, column
from .options import ADD_UP, Reading
from .sheets import column_key

ALIASES = {
    **dict.fromkeys(["subject", "subjid", "subject_id", "participant_id"], "participant"),
    "outcome": "reward",
}
STANDS_FOR = {"position": "choice", "go": "choice", "grid": "choice", "winner": "reward"}
"""Roles from which the reader works out one of the trial table's columns."""
LEAVE_A_VARIABLE = ("offer_code", "flipped", "restart", *ADD_UP)
KEPT = ("loss", "state", "rating")
"""Roles whose columns stay in the trial table, though another lab may mean something else by their names."""
ONLY_IF_NAMED = ("offered", *KEPT, *STANDS_FOR, *LEAVE_A_VARIABLE)
"""Roles that a column never gets from its heading alone, since a `loss` may already be in the reward."""
BY_PLACE = ("reward", "loss")
"""Roles that may have a column for each place on the screen, as in reward=left_points,right_points."""
SEVERAL = ("offered", "grid", "block", "context", "participant", "offer_code", *BY_PLACE, *ADD_UP)
"""Roles that several columns can share, as in block=session,game."""
FILE_BLOCK = "BLOCK"
"""The file's own column `block`, where it is not read as the block."""
MIRRORED = "MIRRORED"
"""The reward that a trial would have if the columns of the places' rewards were in the other order."""
MOST_LISTED = 40


def words(heading: str) -> list[str]:
    """Split a heading into lower-case words: leftStim, left_stim and left.stim give left and stim."""
    return [word.lower() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+", heading)]


def has_word(heading: str, pattern: str) -> bool:
    """Return whether a word of the heading matches the pattern, allowing an ending such as num or id."""
    return any(re.fullmatch(rf"({pattern})(num|number|no|nr|id)?", word) for word in words(heading))


def expected_headings(reading: Reading) -> list[str]:
    theirs = [part for names in reading.columns.values() for part in (names, *names.split(",")) if part]
    return [*single_names(), *ALIASES, *theirs, *reading.named]


def columns_in_words(header: Sequence[str]) -> str:
    """Return a sentence that lists a file's columns for a message.

    Columns of screens' times come last, as a long header is mostly those.
    """
    named = sorted(filter(None, header), key=lambda heading: has_word(heading, "started|stopped|onset|time"))
    more = f", and {len(named) - MOST_LISTED:,} more" if len(named) > MOST_LISTED else ""
    return f"Its columns are {', '.join(heading[:40] for heading in named[:MOST_LISTED])}{more}"


def place_of(heading: str, header: Sequence[str], name: str, purpose: str) -> int:
    """Return the position of a heading in the header, or raise if it is missing or ambiguous.

    `name` is the file's and `purpose` says what the column is for, both for the message.
    """
    places = [place for place, other in enumerate(header) if column_key(other) == column_key(heading)]
    places = [place for place in places if header[place] == heading] or places
    if not places and purpose.endswith("choice") and heading.count(",") == 1:
        raise PolyarmError(
            "A choice has one column. For a cell of a grid, use ", column("grid", heading), "."
        )
    if not places:
        raise PolyarmError(f"{name} has no column {heading[:40]} {purpose}. {columns_in_words(header)}.")
    if len(places) > 1:
        raise PolyarmError(f"{name} has {len(places)} columns named {heading[:40]}; rename or delete one.")
    return places[0]


def find_columns(header: Sequence[str], reading: Reading, name: str) -> dict[str, list[int]]:
    """Return the positions of the header's columns by role. A column without a role keeps its name."""
    keys, places = [column_key(heading) for heading in header], _named_columns(header, reading.columns, name)
    taken = {
        place
        for role, taken_places in places.items()
        if role not in LEAVE_A_VARIABLE
        for place in taken_places
    }
    settled = {*reading.columns, *(ours for role, ours in STANDS_FOR.items() if role in places)}
    if "offered" in reading.columns:
        taken |= {keys.index(key) for key in per_arm(keys, "offered")}
    for place, key in enumerate(keys):
        alias = ALIASES.get(key)
        ours = alias if alias and alias not in keys and alias not in settled else key
        if not key or (place in taken and key not in reading.named):
            continue
        if not is_ours(ours):
            places.setdefault(f"{key}_column" if key in reading.columns else header[place], [place])
        elif place in places.get("ignore", []) and key not in {"condition", "block_type", *reading.named}:
            continue
        elif ours == "block" and "block" in settled and place not in taken:
            places[FILE_BLOCK] = [place]
        elif ours not in settled and places.setdefault(ours, [place]) != [place]:
            both = header[places[ours][0]], header[place]
            answers = {f'it is "{heading}"': column(ours, heading) for heading in both if both[0] != both[1]}
            raise Doubt(f'Both "{both[0]}" and "{both[1]}" could be {ours}.', answers, reads_on=False)
    return places


def _named_columns(header: Sequence[str], columns: Mapping[str, str], name: str) -> dict[str, list[int]]:
    keys = {column_key(heading) for heading in header}
    places: dict[str, list[int]] = {}
    for ours, theirs in columns.items():
        if not (is_ours(ours) or ours in ONLY_IF_NAMED):
            problem = f": the trial table has no column {ours}. Our name comes first, as in "
            raise PolyarmError(column(ours, theirs), problem, column("reward", "payoff"), ".")
        if ours == "forced" and has_word(theirs, "free|freechoice") and not has_word(theirs, "forced?"):
            raise PolyarmError(
                column(ours, theirs),
                ": by its name, that is true where the choice was free. Add a column that is true where it "
                "was forced, and name that.",
            )
        parts = theirs.split(",") if ours in SEVERAL and column_key(theirs) not in keys else [theirs]
        found = [place_of(part, header, name, f"to read as {ours}") for part in parts if part.strip()]
        if ours == "offered":
            places |= {f"offered_{number}": [place] for number, place in enumerate(found, 1)}
        elif found:
            places[ours] = found
    return places


def missing_roles(table: pd.DataFrame, reading: Reading) -> list[str]:
    """Return which of the roles "choice" and "reward" no column of the table supplies."""
    found = {*table, *(ours for role, ours in STANDS_FOR.items() if role in reading.roles)}
    found |= {"choice"} if per_arm(table, "chosen") else set()
    found |= {"reward"} if reading.columns.get("loss") and reading.columns.get("reward") == "" else set()
    return [role for role in ("choice", "reward") if role not in found]


def check_columns_agree(table: pd.DataFrame, reading: Reading, name: str) -> None:
    """Refuse a table whose columns have roles that exclude each other, or that need a missing one."""
    found = {*table, *(ours for role, ours in STANDS_FOR.items() if role in reading.roles)}
    if "chosen_1" in found and "choice" in found:
        answers = {"any subset of arms could be chosen": column("choice")}
        answers["one arm was picked"] = column("ignore", ",".join(per_arm(table, "chosen")))
        raise Doubt("There are both choice and chosen_ columns.", answers, reads_on=False)
    if "position" in reading.roles and "offered_2" not in found:
        answers = {"columns name them": column("offered", Blank("A,B"))}
        raise Doubt("A position is a place among the arms on offer.", answers)
    for prefix in ("offered", *arm_prefixes()):
        arms = per_arm(table, prefix)
        if len(arms) > MAX_ARMS:
            raise PolyarmError(f"{name} has {len(arms):,} {prefix}_ columns; the most is {MAX_ARMS} arms.")
        if arms != [f"{prefix}_{arm}" for arm in range(1, len(arms) + 1)]:
            raise PolyarmError(f"{name} has {', '.join(arms)}; number them from {prefix}_1 without a gap.")
