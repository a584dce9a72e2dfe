"""The list of bonuses, for a lab that pays them itself."""

import re
from decimal import Decimal

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...errors import PolyarmError
from ...study.export.table import ExportedTable
from ...study.paying import batches, on_word
from ...study.paying.holds import runs_on_hold, without_data
from ...study.paying.restored import unchecked
from ...tasks.record import Column
from .blueprints import done, study_pages
from .downloads import download
from .paging import paged
from .stale import confirms


@study_pages.get("/bonuses")
def bonuses() -> ResponseReturnValue:
    paid = paged(batches.all_batches(g.study, g.rehearsal))
    return render_template(
        "admin/bonuses.html",
        owed=on_word.owed(g.study, g.rehearsal),
        on_hold=runs_on_hold(g.study, g.rehearsal),
        withdrawn=without_data(g.study, g.rehearsal),
        unchecked=[] if g.rehearsal else unchecked(g.study),
        batches=paid,
        lines=[(batch, *line) for batch in paid.items for line in batches.lines_of(batch)],
    )


@study_pages.get("/bonuses.csv")
def bonuses_file() -> ResponseReturnValue:
    rows = [
        {"external_id": payee.external_id, "bonus": Decimal(payee.owed_pennies).scaleb(-2)}
        for payee in on_word.owed(g.study, g.rehearsal)
    ]
    columns = [Column("external_id", "string", ""), Column("bonus", "number", "")]
    table = ExportedTable("bonuses", "", columns, iter(rows), (), holds_any_language=True)
    return download(f"{g.study.name}-bonuses.csv", b"".join(table.csv()))


@study_pages.post("/bonuses")
def mark_paid() -> ResponseReturnValue:
    """Record the ticked bonuses as paid.

    Each tick names its person and amount, so anyone who finished since the page was drawn stays owed.
    """
    ticked = (re.fullmatch("([0-9]{1,9}):([0-9]{1,9})", tick) for tick in request.form.getlist("paid"))
    shown = {int(found[2]): int(found[1]) for found in ticked if found}
    if not shown:
        raise PolyarmError("Tick those whom you have paid.")
    ticked_people = [payee for payee in on_word.owed(g.study, g.rehearsal) if payee.person_id in shown]
    leavers = [payee for payee in ticked_people if payee.person.is_withdrawn and payee.external_id]
    if leavers and "sure" not in request.form:
        return render_template("admin/last_payment.html", leavers=leavers)
    if (count := on_word.mark_paid(g.study, g.rehearsal, shown, g.who)) < len(shown):
        raise PolyarmError(
            f"{count:,} of the {len(shown):,} are recorded as paid. For the others, the amount has changed "
            "or someone recorded it meanwhile. Check the ledger below."
        )
    return done(f"Recorded as paid: {count:,}.", ".bonuses")


@study_pages.post("/bonuses/unpaid")
@confirms(lambda: on_word.ledger_state(g.study, g.rehearsal))
def mark_unpaid() -> ResponseReturnValue:
    lines = [line for line in request.form.getlist("line", int) if 0 < line < 2**31]
    if not lines:
        raise PolyarmError("Tick those whom you have not paid.")
    return done(f"Owed again: {on_word.mark_unpaid(g.study, g.rehearsal, lines, g.who):,}.", ".bonuses")
