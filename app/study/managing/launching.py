"""Making a study's completion codes, and its draft on Prolific."""

import math
import re
import secrets
from contextlib import suppress

import tomlkit

from ...design.cost import minutes, reward
from ...errors import PolyarmError
from ...prolific.api import RefusedError, UnansweredError
from ...prolific.drafts import Draft
from ...sources.settings import PLACEHOLDER
from ...store.base import db
from ...store.studies import Study
from ..paying.transfers import prolific, require_currency
from .audit import log
from .links import live_links
from .revisions import current_design, current_revision
from .studies import revise

CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def make_codes(study: Study, who: str) -> None:
    """Give each ending that lacks a unique completion code a random one. Prolific takes any code."""
    revision, codes = current_revision(study), current_design(study).codes.model_dump()
    document, taken = tomlkit.parse(revision.source), set()
    for ending, code in codes.items():
        if PLACEHOLDER in code or code.casefold() in taken:
            document.setdefault("codes", {})[ending] = "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
        taken.add(code.casefold())
    revise(study, tomlkit.dumps(document), who)


def draft_of(study: Study, address: str, condition: str) -> Draft:
    """Return the settings to send to Prolific for a draft study.

    If links name the condition, a draft recruits for that one `condition`.
    """
    design = current_design(study)
    return Draft(
        design.title,
        study.name,
        live_links(address, study).get(condition, ""),
        reward(design),
        design.pay.currency,
        math.ceil(minutes(design)),
        design.codes.model_dump(),
        design.enrolment.allow_phones,
        bool(design.enrolment.signed_links_workspace),
    )


def make_draft(
    study: Study, address: str, description: str, places: int, project: str, condition: str, who: str
) -> None:
    """Create a draft of the study on Prolific, and record its ID and cost.

    `project` is a Prolific project's ID, or the address of its page.
    """
    project_id = re.search(r"(?:^|projects/)([0-9a-f]{24})", project)
    if project and not project_id:
        raise PolyarmError("Paste the address of the project's page on Prolific, or leave that box empty.")
    if condition not in live_links(address, study):
        raise PolyarmError("Choose the condition that this draft recruits for.")
    if 0 < (room := current_design(study).enrolment.places) < places:
        raise PolyarmError(
            f"The design has {room:,} places, so further recruits would be told that the study is full. "
            "Give no more than that, or raise the places under Design, Enrolment."
        )
    make_codes(study, who)
    draft = draft_of(study, address, condition)
    try:
        made = prolific().make_study(draft.body(description, places, project_id[1] if project_id else ""))
    except UnansweredError as error:
        raise PolyarmError(
            f"{error} It may have made the draft, so look there before you try again."
        ) from None
    _keep_only_in_our_currency(study, made)
    cost = None
    with suppress(
        RefusedError, UnansweredError
    ):  # the draft is made, and its page on Prolific has the cost too
        cost = prolific().cost(draft.reward, places)
    study.prolific_draft = {
        "id": made,
        "places": places,
        "cost": cost,
        "condition": condition,
        "sent": draft._asdict(),
    }
    log(who, study, f"made a draft on Prolific, with {places:,} places")
    db.session.commit()


def _keep_only_in_our_currency(study: Study, draft_id: str) -> None:
    """Delete a draft on Prolific and raise, unless its workspace pays in the design's currency.

    The check comes last because only an existing draft says which workspace it went to.
    """
    try:
        require_currency(study, draft_id, "Change the currency under Design, Pay, or give another project.")
    except PolyarmError as error:
        try:
            prolific().delete_draft(draft_id)
        except PolyarmError:
            raise PolyarmError(f"{error} Delete the draft that was made on Prolific.") from None
        raise PolyarmError(f"{error} No draft is kept.") from None


def changed_since_draft(study: Study, address: str) -> list[str]:
    """Return the fields in which the draft on Prolific no longer matches the design."""
    if not (made := study.prolific_draft):
        return []
    now_due = draft_of(study, address, made.get("condition", ""))._asdict()
    return [name for name, value in now_due.items() if made["sent"].get(name, value) != value]
