"""What the forms that save a design share: the files that came with them, and a look at any new schedule."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain, count
from pathlib import PurePath

from flask import g, request

from ...design.assets import Asset, check_room
from ...design.editing import Difference
from ...design.loading import DesignError
from ...errors import PolyarmError
from ...store.base import db
from ...store.studies import Revision
from ...study.managing import studies
from ...study.managing.assets import delete_unsaved_uploads, held_upload, hold_upload
from ...study.managing.continuity import outdates_rehearsals
from ...study.managing.revisions import current_revision, numbered_revision
from ...study.managing.runs import last_arrival
from ...tasks.sheet import Understanding
from .forms import uploads
from .stale import confirm, meanwhile

SAVED = "The design is saved. Runs that have begun keep the design that they saw."


@dataclass
class Unsaved:
    """The state of an attempt to save a design, with which its form is drawn again if it fails."""

    files: dict[str, Asset] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)
    understandings: list[Understanding] = field(default_factory=list)
    """How a schedule was interpreted, if it is new or is read in a new way."""
    reviewed: str = ""
    """The digest of `understandings`, by which the next save confirms them."""
    meanwhile: list[str] = field(default_factory=list)
    changes: list[Difference] = field(default_factory=list)
    """What someone else has changed on this page since it was opened."""
    notes: list[str] = field(default_factory=list)
    """What else the save has changed."""
    needs_clearing: bool = False
    """Whether saving would first have to delete the rehearsals."""

    @property
    def last_rehearsal(self) -> int:
        return last_arrival(g.study, rehearsal=True)

    @property
    def status(self) -> int:
        return 409 if self.meanwhile else 400 if self.mistakes else 200

    def take_files(self, is_taken: Callable[[str], bool] = lambda name: False) -> dict[str, list[str]]:
        """Collect the files of earlier tries and of this request, and return the new names by field.

        A file whose name `is_taken` by other content gets another name, and so replaces nothing.
        """
        for digest, _, name in (held.partition(" ") for held in request.form.getlist("held-file")):
            if re.fullmatch("[0-9a-f]{64}", digest) and (asset := held_upload(g.study.id, digest)):
                self.files[name] = asset
            else:
                self.mistakes.append(f"{name} is no longer on the server; choose it again.")
        if any(request.files.values()):
            delete_unsaved_uploads(g.study.id)
        given: dict[str, list[str]] = {}
        for control in request.files:
            with self._noting_mistakes():
                for name, content in uploads(control).items():
                    check_room(self.files)
                    with self._noting_mistakes():
                        asset = hold_upload(g.study.id, name, content)
                        if is_taken(name):
                            name = _free_name(name, asset)
                        self.files[name] = asset
                        given.setdefault(control, []).append(name)
        return given

    @contextmanager
    def _noting_mistakes(self) -> Iterator[None]:
        try:
            yield
        except studies.StalePageError:
            db.session.rollback()
            self._note_conflict()
        except PolyarmError as error:
            db.session.rollback()
            self.mistakes += error.mistakes if isinstance(error, DesignError) else [str(error)]

    def confirm(self, changes: Iterable[Difference]) -> None:
        """Refuse the save if the page has changed since it was opened, and keep the `changes` to show."""
        self.changes = list(changes)
        with self._noting_mistakes():
            confirm()
        if self.changes:
            self._note_conflict()

    def save(self, source: Callable[[], str], based_on: int, without: str = "") -> bool:
        """Try to save a new revision, and return whether it was saved. Mistakes are noted, not raised.

        `source` makes the study file from the revision `based_on`, with which this request began.
        """
        if self.meanwhile or self.mistakes:
            return False
        with self._noting_mistakes():
            if current_revision(g.study).number != based_on:
                raise studies.StalePageError
            proposal = studies.propose(g.study, source(), self.files, without, adapts_analysis=True)
            self.notes = proposal.notes
            self.needs_clearing = outdates_rehearsals(g.study, proposal.design, proposal.series_id)
            if self._awaits_review(proposal):
                self.mistakes = studies.obstacles_to_saving(g.study, proposal)
                return False
            # The button names the last rehearsal that its page knew of.
            clears = request.form.get("clear-rehearsals", type=int) == self.last_rehearsal
            studies.save(g.study, proposal, g.who, clears)
            return True
        return False

    def _awaits_review(self, proposal: studies.Proposal) -> bool:
        understood = proposal.design.understandings, proposal.design.tables
        if understood[0] and understood != (g.design.understandings, g.design.tables):
            self.understandings, self.reviewed = understood[0], sha256(ascii(understood).encode()).hexdigest()
        return self.reviewed not in ("", request.form.get("reviewed"))

    def _note_conflict(self) -> None:
        self.meanwhile = meanwhile() or ["Someone else has saved the design."]


def _free_name(name: str, asset: Asset) -> str:
    """Return the first of fox.png, fox-2.png and so on that no other file of the study is called."""
    path, digests = PurePath(name), current_revision(g.study).assets
    taken = {PurePath(other).name for other, digest in digests.items() if digest != asset.digest}
    names = chain([name], (f"{path.stem}-{number}{path.suffix}" for number in count(2)))
    return next(candidate for candidate in names if candidate not in taken)


def edited_revision() -> Revision:
    """Return the revision that the posted form showed, or else the current one."""
    number = request.form.get("revision", 0, int)
    return (numbered_revision(g.study, number) if 0 < number < 2**31 else None) or current_revision(g.study)
