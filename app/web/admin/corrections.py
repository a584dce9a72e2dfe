"""Correcting a run's ID, condition and link, and letting it go on from another device."""

from typing import NamedTuple

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...store.runs import Run
from ...study.managing import corrections
from ...study.managing.erasure import obstacle_to_discarding
from ...study.managing.links import moving_link
from ...study.managing.series import broken_rule, conditions_had, rules_for, sessions_of, visits_of
from ..address import address
from .blueprints import done, study_pages
from .forms import text
from .runs import RUN, find_run
from .stale import confirms

CORRECT = f"{RUN}/correct"


def _person_facts(number: int) -> object:
    person = find_run(number).person
    return person.external_id, [(run.id, run.condition, run.link) for run in person.runs]


class ConditionMenu(NamedTuple):
    """The one menu for a person's runs in sessions in which people keep their condition."""

    runs: dict[str, Run]
    """The person's runs, by the name of the session."""

    @property
    def field(self) -> str:
        return f"condition-{next(iter(self.runs))}"

    @property
    def condition(self) -> str:
        return (self.runs.get(g.study.name) or next(iter(self.runs.values()))).condition

    @property
    def options(self) -> list[str]:
        first, *others = map(corrections.conditions_open_to, self.runs.values())
        shared = [condition for condition in first if all(condition in other for other in others)]
        return shared if self.condition in shared else [self.condition, *shared]


def _condition_menus(run: Run) -> list[ConditionMenu]:
    menus: list[ConditionMenu] = []
    for session in sessions_of(g.study):
        if (other := run.person.run_in(session.id)) and other.condition:
            if not (menus and rules_for(session)[next(iter(menus[-1].runs))] == "same"):
                menus.append(ConditionMenu({}))
            menus[-1].runs[session.name] = other
    return menus


@study_pages.get(CORRECT)
def correct_run(number: int) -> ResponseReturnValue:
    run = find_run(number)
    token = corrections.moving_token(run)
    return render_template(
        "admin/correct_run.html",
        run=run,
        id_is_fixed=corrections.obstacle_to_correcting_id(run),
        groups=_condition_menus(run),
        parameters=corrections.parameters_of(g.study, run),
        can_be_moved=corrections.can_be_moved(g.study, run),
        moving_link=token and moving_link(address(), g.study, run, token),
        is_kept=obstacle_to_discarding(run),
    )


@study_pages.post(f"{CORRECT}/id")
@confirms(_person_facts)
def correct_id(number: int) -> ResponseReturnValue:
    """Correct a run's ID. If someone has that ID already, ask first, since the run becomes theirs."""
    run, typed, in_all = find_run(number), text("id"), text("scope") == "all"
    owner = corrections.owner_of_id(g.study, run, typed, in_all)
    if owner and owner.id != request.form.get("owner", type=int):
        names = {session.id: session.name for session in sessions_of(g.study)}
        moving = [payee for payee in corrections.payees_to_move(run, in_all) if isinstance(payee, Run)]
        had = conditions_had(owner) | {names[moved.study_id]: moved.condition for moved in moving}
        return render_template(
            "admin/join_records.html",
            run=run,
            owner=owner,
            sessions=list(visits_of(owner)),
            broken=broken_rule(g.study, had),
        )
    corrections.correct_id(g.study, run, typed, in_all, g.who)
    changed = "" if run.number == number else f" Its pseudonym is now {run.pseudonym}."
    return done(f"The ID of this run is now {run.external_id}.{changed}", ".run", number=run.number)


@study_pages.post(f"{CORRECT}/condition")
@confirms(_person_facts)
def correct_condition(number: int) -> ResponseReturnValue:
    run = find_run(number)
    conditions = {
        other.study_id: text(menu.field) or other.condition
        for menu in _condition_menus(run)
        for other in menu.runs.values()
    }
    corrections.correct_conditions(g.study, run.person, conditions, g.who)
    had = ", and ".join(f"{condition} in {name}" for name, condition in conditions_had(run.person).items())
    return done(f"{run.pseudonym} now has {had or run.condition}.", ".run", number=number)


@study_pages.post(f"{CORRECT}/link")
@confirms(_person_facts)
def correct_link(number: int) -> ResponseReturnValue:
    values = {name.removeprefix("link-"): text(name) for name in request.form if name.startswith("link-")}
    corrections.correct_link(g.study, find_run(number), values, g.who)
    return done("The parameters are saved.", ".run", number=number)


@study_pages.post(f"{CORRECT}/device")
@confirms(lambda number: (_person_facts(number), corrections.moving_token(find_run(number))))
def move_run(number: int) -> ResponseReturnValue:
    corrections.move_run(g.study, find_run(number), g.who)
    return done(
        "The link is below. The browser that they used no longer opens the run.",
        ".correct_run",
        number=number,
    )
