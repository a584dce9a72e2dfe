"""The order of play. A learner depends on it, so nothing here is guessed."""

import pandas as pd

from ..errors import Option
from ..tables import facts
from ..tables.trial_table import SESSION_COLUMN
from .cells import ROWS_A_FILE, TableOrigin, as_text, changes
from .doubts import NAME, Answers, Blank, column
from .headings import FILE_BLOCK, has_word
from .numerals import readings
from .options import Reading
from .sheets import column_key
from .trying import answered_sample, choices_of, is_clearly_best

SUMMARY_ROW = r"(grand )?(totals?|sum|summe|gesamt|mean|average):?"
SESSION = r"sess|sessions?|runs?|games?|rounds?|day|visit|blocks?|wave|episode|problem|task|sitzung"
SHORTEST_RUN = 8
"""A column that keeps its value for fewer trials than this, on average, changes from trial to trial."""


def put_in_order(
    trials: pd.DataFrame, by: str, unread: list[str], reading: Reading, source: TableOrigin
) -> pd.DataFrame:
    """Return the trials in the order of play, each with a block and a trial number.

    Numbered blocks are sorted by number, and named ones stay in the order in which they come.
    """
    who = trials["participant"]
    source.refuse(
        who == "",
        "participant is empty; fill it in on every row, or delete the row.",
        answers=lambda _: (
            {"each file is one person": column("participant", "file")} if "file" in trials else {}
        ),
    )
    source.refuse(
        who.drop_duplicates(keep=False).str.fullmatch(SUMMARY_ROW, case=False),
        'participant is "{}", which looks like a summary of the other rows; delete the row.',
        who,
    )
    for name in trials.filter(["block", "trial"]):
        _check_filled(trials[name], reading.columns.get(name, name), source)
    # Blocks across which learning goes on still give the order, where each counts its own trials.
    only_orders = "block" not in trials and {FILE_BLOCK, "trial"} <= set(trials)
    only_orders = only_orders and trials.duplicated(["participant", "trial"]).any()
    name = FILE_BLOCK if only_orders else "block"
    trials = trials.assign(block=_blocks(trials[name].rename("block"), source) if name in trials else 1)
    if "trial" in trials:
        trials["trial"] = source.whole_numbers(trials["trial"])
    if source.is_written and SESSION_COLUMN in trials and _comes_again(trials, who).any():
        run = ["participant", SESSION_COLUMN]  # each counts its own blocks
    else:
        run = ["participant", by] if by and _levels_are_sessions(trials, by, reading) else ["participant"]
    sessions = trials.groupby(run, sort=False).ngroup()
    blocks = trials.groupby([*run, "block"], sort=False).ngroup()
    _check_no_trial_comes_again(trials, sessions, unread, reading, source)
    if "trial" in trials:
        trials["trial"] += _trials_before_the_test(trials, blocks)
    else:
        trials["trial"] = blocks.groupby(blocks).cumcount() + 1
    # By length first, so that 2 comes before 10.
    places = {name: place for place, name in enumerate(sorted(who.unique(), key=lambda n: (len(n), n)))}
    block_order = trials["block"] if pd.api.types.is_numeric_dtype(trials["block"]) else blocks
    if (
        not only_orders
        and trials["block"].dtype.kind not in "iu"
        and not _repeats(trials[["trial"]], sessions).any()
    ):
        block_order = trials["trial"].groupby(blocks).transform("min")
    keys = pd.concat([who.map(places), sessions, block_order, trials["trial"]], axis=1, ignore_index=True)
    order = keys.sort_values(list(keys)).index
    if not order.equals(trials.index):
        trials, blocks, sessions = trials.loc[order], blocks[order], sessions[order]
    if only_orders:
        return trials.assign(block=1, trial=sessions.groupby(sessions).cumcount() + 1)
    # Only a trial number that starts again tells a session from the one before it.
    runs_on = blocks.groupby(facts.played_blocks(trials)).transform("nunique") > 1
    return trials.assign(trial=trials["trial"].mask(runs_on, blocks.groupby(blocks).cumcount() + 1))


def _check_filled(cells: pd.Series, heading: str, source: TableOrigin) -> None:
    leaving = {} if "," in heading else {"such rows are no trials": Option("drop", heading, "")}
    problem = f"{cells.name} is empty. If the row is a trial, fill it in."
    source.refuse(as_text(cells) == "", problem, answers=lambda _: leaving)


def _blocks(cells: pd.Series, source: TableOrigin) -> pd.Series:
    """Return the blocks as whole numbers if most cells are numeric, and otherwise as text.

    A spoiled cell among numbers is refused, since it would make a block of its own.
    """
    counts = cells.value_counts()
    if counts[[bool(readings(str(name).strip())) for name in counts.index]].sum() > len(cells) / 2:
        return source.whole_numbers(cells)
    return source.levels(cells)


def _trials_before_the_test(trials: pd.DataFrame, blocks: pd.Series) -> pd.Series:
    """Return the offset to add to each trial's number where a block's test counts from the start."""
    is_test = pd.Series(facts.is_test(trials), trials.index)
    if not is_test.any():
        return pd.Series(0, trials.index)
    first, last = (trials["trial"].mask(is_test).groupby(blocks).transform(end) for end in ("min", "max"))
    restarts = trials["trial"].where(is_test).groupby(blocks).transform("min") == first
    return (last + 1 - first).where(is_test & restarts, 0).astype(int)


def _repeats(keys: pd.DataFrame, sessions: pd.Series) -> pd.Series:
    return keys.assign(_=sessions).duplicated()


def _comes_again(trials: pd.DataFrame, sessions: pd.Series) -> pd.Series:
    """Return whether each row repeats a trial number or, without numbers, returns to an ended block."""
    if "trial" not in trials:
        return changes(trials["block"], sessions) & _repeats(trials[["block"]], sessions)
    blocks = trials["block"].groupby([sessions, trials["block"]]).ngroup()
    return _repeats((trials["trial"] + _trials_before_the_test(trials, blocks)).to_frame(), blocks)


def _in_a_later_file(trials: pd.DataFrame, sessions: pd.Series, reading: Reading) -> pd.Series:
    files = pd.Series(trials.index // ROWS_A_FILE, trials.index)
    is_later = files != files.groupby([sessions, trials["block"]]).transform("first")
    return is_later & (reading.columns.get("block") != "")


def _levels_are_sessions(trials: pd.DataFrame, by: str, reading: Reading) -> bool:
    """Return whether each level of `by` has its own file, or its own count of blocks and trials."""
    who = trials["participant"]
    again = _comes_again(trials, who) | _in_a_later_file(trials, who, reading)
    share = again[trials[by].groupby(who).transform("nunique") > 1].mean()
    return column_key(by) == "file" or bool(share > (0.1 if "trial" in trials else 0))  # not a stray repeat


def _check_no_trial_comes_again(
    trials: pd.DataFrame, sessions: pd.Series, unread: list[str], reading: Reading, source: TableOrigin
) -> None:
    again, later = _comes_again(trials, sessions), _in_a_later_file(trials, sessions, reading)
    if not (again | later).any():
        return

    def parts_them(name: str) -> bool:
        levels = sessions.groupby([sessions, as_text(trials[name])]).ngroup()
        return not (_comes_again(trials, levels) | _in_a_later_file(trials, levels, reading)).any()

    counts = {name: trials[name].nunique() for name in (*unread, "condition", "block_type") if name in trials}
    few = [name for name, count in counts.items() if 1 < count <= len(trials) / 4]
    few = sorted(few, key=lambda name: (not has_word(name, SESSION), counts[name]))[:20]
    in_runs = [
        n for n in few if has_word(n, SESSION) or changes(trials[n], sessions).mean() <= 1 / SHORTEST_RUN
    ]
    tried = sorted(
        [*(["file"] if "file" in trials else []), *in_runs], key=lambda name: not has_word(name, SESSION)
    )
    apart = next(filter(parts_them, tried), NAME)
    named = reading.columns.get("block") or ("block" if trials["block"].nunique() > 1 else "")
    blocks = f"{apart},{named}" if named else apart
    people = apart if apart == "file" else f"{apart},{reading.columns.get('participant', 'participant')}"
    answers = {
        f"learning starts afresh with each {apart}": column("block", blocks),
        "each is also to have its own parameters": Option("by", value=apart),
        "each is another person": column("participant", people),
    }
    if apart is NAME:
        answers = {"a column tells sessions apart": column("block", Blank(blocks))}
        answers["two people share the ID"] = column("participant", NAME)
    elif apart == "condition":
        answers = {"the conditions were played one after another": Option("by", value=apart)} | {
            case: advised for case, advised in answers.items() if advised.key == "participant"
        }
    if apart == "file" and later.any():
        answers["some files are copies"] = Option("drop", "file", NAME)
    carrying_on: Answers = {"the rows are in order, and learning goes on": [column("block"), column("trial")]}
    if "trial" in trials and not later.any():
        carrying_on = {"the rows are in order, and it is the count that restarts": column("trial")}
    # Interleaved problems that each count their own trials repeat most numbers, here and there.
    is_interleaved = apart is NAME and "trial" in trials and again.mean() > 0.4
    is_interleaved &= changes(again, sessions).mean() > 1 / SHORTEST_RUN and trials.duplicated().mean() < 0.4
    ordered = {**carrying_on, **answers} if is_interleaved else {**answers, **carrying_on}
    who = trials["participant"]
    # The choices can show a fresh start, but not whether another person makes it.
    is_settled = apart in trials and has_word(apart, SESSION) and not is_interleaved
    if is_settled:
        rows = answered_sample(trials)
        is_settled = is_clearly_best(choices_of(rows, rows[apart]), [choices_of(rows)])
    source.refuse(later, 'participant "{}" is in an earlier file too.', who, lambda _: ordered, is_settled)
    if "trial" not in trials:
        by_number = {"the rows are out of order": column("trial", NAME)}
        source.refuse(
            again,
            'participant "{}" returns to an earlier block.',
            who,
            lambda _: {**ordered, **by_number},
            is_settled,
        )
    keys = trials[["block", "trial"]].assign(_=sessions)
    first = (keys == keys.loc[again.idxmax()]).all(axis=1).idxmax() % ROWS_A_FILE
    problem = f'participant "{{}}" already has this trial, in row {first}. If the row is a copy, delete it.'
    source.refuse(again, problem, who, lambda _: ordered, is_settled)
