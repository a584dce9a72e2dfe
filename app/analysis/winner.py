"""Which model wins and by how much, in plain sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from .analysing import Analysed
from .fitting import Selection
from .fitting.comparison import DECISIVE_PXP, Verdict, contests, explained, group_columns, verdict
from .presentation.parts import counted, in_condition, listing


def headline(analysed: Analysed) -> str:
    """Return sentences that say which learner wins. Groups with the same verdict share a sentence."""
    everyone, kept = (
        rows["participant"].nunique() for rows in (analysed.selection.trials, analysed.selection.kept)
    )
    if not kept:
        return f"There is nobody to analyse{', as everyone is excluded' if everyone else ' yet'}."
    said: dict[_Sentence, list[str]] = {}
    compared = contests(analysed.comparison) if len(analysed.comparison) else []
    for rows in sorted(compared, key=lambda rows: not explained(rows).iloc[0]):
        said.setdefault(_verdict(analysed, rows), []).append(group_of(rows))
    is_shared = len({tuple(places) for places in said.values()}) == 1
    sentences = []
    for (claim, reason, quantifier), places in said.items():
        everywhere = f" in {quantifier} {kind_of_group(analysed.selection)}"
        where = everywhere if is_shared and len(places) > 1 else in_condition(listing(places))
        sentences.append(f"{claim}{where}{reason}.")
    if "loo_unreliable" in analysed.comparison and len(analysed.selection.models) > 1:
        counts = analysed.comparison.groupby("model", sort=False)["loo_unreliable"].max()
        if doubts := [
            f"of {name} for {counted(int(count), 'participant')}"
            for name, count in counts[counts > 0].items()
        ]:
            sentences.append(f"The LOOIC is unreliable: that {listing(doubts)}.")
    return " ".join([*sentences, f"{kept:,} of {counted(everyone, 'participant')} kept."])


def kind_of_group(selection: Selection) -> str:
    """Return the word for what models are compared within: "group", or "session" in a fit by session."""
    is_only_factor = selection.by == "condition" or selection.kept["condition"].nunique() == 1
    return selection.by.replace("_", " ") if selection.by and is_only_factor else "group"


def group_of(contest: pd.DataFrame) -> str:
    """Return the name of the group to which these rows of a comparison belong."""
    return " / ".join(filter(None, contest[group_columns(contest)].iloc[0]))


class _Sentence(NamedTuple):
    """A verdict in parts. The names of its groups go between the claim and the reason."""

    claim: str
    reason: str = ""
    quantifier: str = "every"


def _verdict(analysed: Analysed, rows: pd.DataFrame) -> _Sentence:
    leader, doubt, rivals = found = verdict(rows)
    leading, others = rows.set_index("model").loc[leader], listing(rivals or [""])
    beats = f"beats chance for {leading['beats_chance']:,} of {leading['n_participants']:,}"
    beats += " in its choices" * ("ratings" in explained(rows).iloc[0])
    among = ""
    if (kinds := explained(analysed.comparison)).nunique() > 1:
        own, others_score = explained(rows).iloc[0], listing(sorted(set(kinds) - {""}), "or")
        among = f" among learners {f'with {own}' if own else f'without {others_score}'}"
    if doubt in ("", "alone"):
        return _Sentence(f"The model {leader} {beats if doubt else f'wins{among}'}")
    reason = {
        "chance": f"the leading one, {leader}, {beats}",
        "close": f"{leader} predicts best, but not clearly better than {others}",
        "pxp": _what_favours_which(found, leader, others),
        "richer": f"{leader} leads, but what {others} adds is more than chance",
        "test": f"the fitted choices favour {leader}, the test {others}",
    }[doubt]
    claim = "No learner wins" if doubt == "chance" else "No learner clearly wins"
    return _Sentence(claim + among, f": {reason}", "any")


def margins(analysed: Analysed) -> Iterator[str]:
    """Yield how far each leader is ahead by LOOIC, and where one person or another criterion disagrees."""
    assert analysed.pooled
    scores, said = analysed.pooled.left_out, set()
    for rows in (contest for contest in contests(analysed.comparison) if contest["looic"].count() > 1):
        first, second = (row for _, row in rows.nsmallest(2, "looic").iterrows())
        where = in_condition(first["condition"] if analysed.selection.by != "condition" else "")
        if (key := (where, first["model"])) in said:  # each level of `by` has the same LOOIC
            continue
        said.add(key)
        pair = scores[scores["condition"] == first["condition"]] if where else scores
        pair = pair.pivot(index="participant", columns="model", values="looic")
        leads = (pair[second["model"]] - pair[first["model"]]).dropna()
        sentence = (
            f"By LOOIC, {first['model']} is {second['looic'] - first['looic']:,.1f} ahead of "
            f"{second['model']}{where} (SE {second['looic_se']:,.1f})."
        )
        if leads.max() > leads.sum():
            sentence += f" That rests on one participant: without {leads.idxmax()}, {second['model']} leads."
        frequent = rows.loc[rows["pxp"].idxmax()]
        if frequent["model"] != first["model"] and frequent["pxp"] > DECISIVE_PXP:
            sentence += (
                f" The separate fits disagree: by BIC, {frequent['model']} is the most frequent "
                f"(PXP {frequent['pxp']:.3f})."
            )
        yield sentence


def _what_favours_which(found: Verdict, name: str, other: str) -> str:
    if found.rivals == [found.leader]:
        return f"{name} has the best summed AIC, but is not shown to be the most frequent"
    return f"summed AIC favours {name}, and the count of participants by BIC favours {other}"
