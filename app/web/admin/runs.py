"""The list of runs, and the page of one."""

from flask import abort, g, render_template, request
from flask.typing import ResponseReturnValue

from ...store.runs import Run
from ...study.managing.exclusion import exclusion, exclusion_by_rule, keep_data, overrule
from ...study.managing.revisions import run_design
from ...study.managing.runs import find_runs, is_withdrawn, run_filters, run_numbered, timeline
from ...study.managing.series import sessions_of
from ...study.paying.payments import least_bonus
from ...study.taking_part.places import status
from .blueprints import done, study_pages
from .paging import paged
from .stale import confirms

RUN = "/runs/<int(max=2147483647):number>"
FILTER_WORDS = {"": "all", "on_hold": "pay on hold", "withheld": "returned, or consent revoked"}


def find_run(number: int) -> Run:
    return run_numbered(g.study, g.rehearsal, number) or abort(
        404, "There is no such run. It may have been deleted."
    )


@study_pages.get("/runs")
def runs() -> ResponseReturnValue:
    asked = {name: request.args.get(name, "") for name in ("search", "show", "condition")}
    page = paged(find_runs(g.study, g.rehearsal, g.design, **asked))
    rows = [(run, status(run, g.design), exclusion(run, g.design.analysis)) for run in page.items]
    filters = {name: FILTER_WORDS.get(name, name.replace("_", " ")) for name in ("", *run_filters(g.design))}
    return render_template(
        "admin/runs.html",
        page=page,
        rows=rows,
        asked=asked,
        filters=filters,
        is_withdrawn=bool(asked["search"]) and is_withdrawn(g.study, g.rehearsal, g.design, asked["search"]),
    )


@study_pages.get(RUN)
def run(number: int) -> ResponseReturnValue:
    run = find_run(number)
    return render_template(
        "admin/run.html",
        run=run,
        design=run_design(run),
        status=status(run, g.design),
        timeline=timeline(run),
        others=[
            (session, other)
            for session in sessions_of(g.study)
            if (other := run.person.run_in(session.id)) and other is not run
        ],
        least_bonus=least_bonus(run),
        excluded=exclusion(run, g.design.analysis),
        by_rule=exclusion_by_rule(run, g.design.analysis),
    )


def data_facts(number: int) -> object:
    """Return the facts that decide whether a run's data is used, by which a stale form is detected."""
    run = find_run(number)
    return run.id, run.consent, run.hold, run.overruled_as, run.overrule_reason


@study_pages.post(f"{RUN}/overrule")
@confirms(data_facts)
def overrule_run(number: int) -> ResponseReturnValue:
    overrule(g.study, find_run(number), request.form["verdict"], request.form["reason"], g.who)
    return done("Saved. It changes no payment.", ".run", number=number)


@study_pages.post(f"{RUN}/keep-data")
@confirms(data_facts)
def keep_run_data(number: int) -> ResponseReturnValue:
    keep_data(g.study, find_run(number), request.form["reason"], g.who)
    return done("Their data is in analyses and exports again.", ".run", number=number)
