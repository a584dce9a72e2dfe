"""From a form to an analysis's declaration, and back.

Each field of the declaration has a plain control of its own name. Learners and parameters have menus.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any, TypeVar

from flask import request

from ...analysis.options import Modelling
from ...analysis.study_options import with_study
from ...design.formulas import parse_formula
from ...design.schema import Design
from ...errors import PolyarmError
from ...learners import PARTS, Learner, find_learner, learner_names
from ...learners.finding import conflicts, extended
from ...learners.own_file import is_variable_name
from ...learners.part_names import part_named, part_summary
from ...tables.trial_table import arm_prefixes
from ...threads import in_a_thread
from .forms import decimal, text, texts

Declared = TypeVar("Declared", bound=Modelling)
LEARNERS, VALUES = ("models", "generate"), ("fix", "differences")
ROWS = (*VALUES, "score", "vary")
BY_MENUS = (*LEARNERS, *ROWS, "free", "effects", "by", "only_as_given")
FROM_THE_STUDY = ("formula", "by", "score", "prior")


def menus_for(design: Design) -> dict[str, Any]:
    """Return the menus of learners, parts and parameters that suit a design.

    The first call deals each condition's trials, so that is done in a thread.
    """
    provided = vars(design).get("provided") or in_a_thread(lambda: design.provided)
    return model_menus(provided, design.analysis.models)


def model_menus(provided: Collection[str], usual: Iterable[str]) -> dict[str, Any]:
    """Return the menus of learners, parts and parameters that suit what a task or table provides.

    The learners in `usual` are ticked, and come first.
    """
    ticked = [learner for learner in map(find_learner, usual) if learner.needs <= set(provided)]
    others = [learner for learner in map(find_learner, learner_names()) if learner.suits(provided)]
    variables = sorted(
        need.removesuffix(" of each arm") for need in provided if need.endswith(" of each arm")
    )
    shown = (name for name in variables if is_variable_name(name) and name not in (*arm_prefixes(), "loss"))
    parts = [name for name in dict.fromkeys([*PARTS, *shown]) if Learner("chance", (name,)).suits(provided)]
    learners = list(dict.fromkeys([*ticked, *others]))
    bases = dict.fromkeys(replace(learner, added=()) for learner in learners)
    groups = {learner.title: (learner.base, learner.declared) for learner in bases}
    groups["Parts"] = ("", Learner("chance", tuple(parts)).gathered("PARAMETERS"))

    def menu(constants_only: bool = False) -> dict[str, dict[str, str]]:
        return {
            title: {
                f"{base}.{name}": f"{parameter.meaning or name} ({f'{base}.{name}' if base else name})"
                for name, parameter in declared.items()
                if parameter.constant is not None or not constants_only
            }
            for title, (base, declared) in groups.items()
        }

    return {
        "learners": learners,
        "ticked": [learner.name for learner in ticked],
        "parts": {name: (part_named(name).TITLE, part_summary(name)) for name in parts},
        "parameters": menu(),
        "constants": menu(constants_only=True),
        "parameter_names": list(dict.fromkeys(name for _, declared in groups.values() for name in declared)),
    }


def learners_from(name: str) -> list[str]:
    """Return the names of the learners ticked in a field, and of their versions with the ticked parts.

    A learner is extended only if it can take all the parts.
    """
    plain, parts = [find_learner(ticked) for ticked in texts(name)], texts(f"{name}-part")
    known = [part for part in parts if part in PARTS]
    able = [learner for learner in plain if not any(conflicts(learner.with_parts([*learner.parts, *known])))]
    # Models with and without response times or ratings could not be compared.
    is_also_plain = not (text(f"{name}-only-extended") or Learner("chance", tuple(known)).also_explains)
    # A learner that would otherwise be dropped, or parts that nobody takes, are refused with the reason.
    richer = [extended(learner, parts) for learner in (able if able and is_also_plain else plain)]
    by_model: dict[Learner, str] = {}
    for learner in [*plain * is_also_plain, *richer]:
        by_model.setdefault(learner.plain, learner.name)
    return list(by_model.values())


def stated_by(design: Design | None, asked: Modelling) -> dict[str, Any]:
    """Return the options that a study's [analysis] adds to a declaration which leaves them open."""
    in_full = with_study(asked, design).keywords()
    return {name: in_full[name] for name in FROM_THE_STUDY if name in in_full.keys() - asked.keywords()}


def declared(declaration: type[Declared], design: Design | None = None, **given: Any) -> Declared:
    """Return the declaration that the posted form asks for, with `given` values taking precedence.

    The form showed the study's own options, so none is added. A field that names a file of this machine is
    never read from a form.
    """
    if not ((models := learners_from("models")) or text("variant")):
        raise PolyarmError("Tick at least one learner.")
    asked: dict[str, Any] = {}
    for name, field in declaration.model_fields.items():
        if name in given or declaration.typed(name).is_file:
            continue
        if name in LEARNERS:
            asked[name] = learners_from(name)
        elif name in VALUES:
            asked[name] = values_of(name, models)
        elif name == "score":
            asked[name] = [f"{column}={value}" for column, value in _filled_rows(name)]
        elif name == "vary":
            asked[name] = dict(_filled_rows(name))
        elif name == "free":
            asked[name] = [target for picked in texts(name) for target in _targets(picked, models)]
        elif field.annotation is bool:
            asked[name] = name in request.form
        elif declaration.is_repeated(name):
            asked[name] = [
                line.strip() for block in texts(name) for line in block.splitlines() if line.strip()
            ]
        elif typed := text(name):
            asked[name] = decimal(typed, str(field.title).lower()) if field.annotation is float else typed
    asked["formula"] = _with_picked_terms(asked["formula"])
    result = declaration.of(**{"blocks": "all"} | asked | given)
    if not asked.get("search"):
        _check_parameters(result.formula, models)
    return result.model_copy(update={"only_as_given": True}) if stated_by(design, result) else result


def _check_parameters(formulas: list[str], models: list[str]) -> None:
    """Refuse at once a formula for a parameter that no ticked learner has. Only the job knows the columns."""
    learners = list(map(find_learner, models))
    for formula in formulas:
        for name in (target.rpartition(".")[2] for target in parse_formula(formula).parameters):
            if learners and not any(
                set(learner.standing_for(name)) <= learner.declared.keys() for learner in learners
            ):
                raise PolyarmError(f'No learner that is ticked has {name[:40]}; change "{formula[:80]}".')


def _with_picked_terms(formulas: list[str]) -> list[str]:
    """Return the formulas, with each predictor picked in a menu added to its parameter's formula."""
    formulas = list(formulas)
    for parameter, column in _filled_rows("follows"):
        own = [
            place for place, formula in enumerate(formulas) if formula.partition("~")[0].strip() == parameter
        ]
        if not own:
            formulas.append(f"{parameter} ~ {column}")
        elif (column,) not in parse_formula(formulas[own[0]]).terms:  # Back restores the menus too
            formulas[own[0]] += f" + {column}"
    return formulas


def _filled_rows(name: str) -> list[tuple[str, str]]:
    """Return the (menu choice, typed value) rows of a field that are in use. Refuse a half-filled row."""
    rows = zip_longest(request.form.getlist(name), request.form.getlist(f"{name}-value"), fillvalue="")
    used = [(picked, value.replace("\0", "").strip()) for picked, value in rows if picked or value.strip()]
    for picked, value in used:
        if not value:
            raise PolyarmError(f"{picked[:40]} is picked in a menu, but what stands beside it is empty.")
        if not picked:
            raise PolyarmError(f"{value[:40]} is given, but nothing is picked in the menu before it.")
    return used


def as_form(asked: Modelling, design: Design | None = None) -> list[tuple[str, str]]:
    """Return form fields that reproduce a declaration, including the options that the study adds."""
    asked, fields = asked.model_copy(update=stated_by(design, asked)), []
    for name, value in asked.keywords().items():
        if name in ROWS:
            rows = dict.fromkeys(
                (_in_menu(key) if name in VALUES else key, str(entry))
                for key in value
                for entry in (value[key] if name == "score" else [value[key]])
            )
            fields += [field for key, entry in rows for field in [(name, key), (f"{name}-value", entry)]]
        elif name == "free":
            fields += [(name, entry) for entry in dict.fromkeys(map(_in_menu, value))]
        elif name in (*LEARNERS, "effects"):
            fields += [(name, entry) for entry in value]
        else:
            fields.append((name, "on" if value is True else "\n".join(asked.texts(name))))
    return fields


def usual_form(declaration: type[Modelling], design: Design, **given: Any) -> list[tuple[str, str]]:
    """Return the fields of a form that asks for the study's own analysis."""
    usual = with_study(Modelling(), design)
    return as_form(declaration.of(models=usual.models, blocks=usual.blocks, **given), design)


def columns_of(design: Design) -> dict[str, list[str]]:
    """Return the trial columns that a form can offer: the categorical `levels`, and all `columns`."""
    columns = {column.name: column.type for task in design.tasks.values() for column in task.columns()}
    levels = [name for name, kind in columns.items() if kind == "string" and not name[-1].isdecimal()]
    others = [name for name in columns if name not in (*levels, "choice") and not name[-1].isdecimal()]
    return {"levels": [*levels, "block"], "columns": [*levels, "block", "trial", *others]}


def _in_menu(target: str) -> str:
    """Return the entry of the parameter menu for a LEARNER.PARAMETER target. This undoes `_targets`."""
    owner, _, name = target.rpartition(".")
    learner = find_learner(owner)
    return f"{learner.base}.{name}" if name in replace(learner, added=()).declared else f".{name}"


def values_of(name: str, models: list[str]) -> dict[str, float]:
    """Return the values typed beside a field's parameter menus, by LEARNER.PARAMETER."""
    values: dict[str, float] = {}
    for parameter, typed in _filled_rows(name):
        value = decimal(typed, parameter.strip("."))
        for target in _targets(parameter, models):
            if values.setdefault(target, value) != value:
                raise PolyarmError(f"{target} is given two values; keep one.")
    return values


def _targets(parameter: str, models: list[str]) -> Iterator[str]:
    """Return LEARNER.PARAMETER for each of the models that a menu's entry applies to.

    A learner's parameter applies to that learner with any parts, and a part's to every learner with that
    part.
    """
    base, _, name = parameter.rpartition(".")
    owners = [
        model for model in map(find_learner, models) if base in ("", model.base) and name in model.declared
    ]
    if not owners:
        raise PolyarmError(
            f"No learner that is ticked has {parameter.strip('.')}; tick one, or empty that menu."
        )
    return (f"{owner.name}.{name}" for owner in owners)


def differing_by() -> str:
    """Return the column by whose levels the posted form lets every parameter differ, or "".

    The form has a menu for it, and a tick if an upload's study file names one. The two must agree.
    """
    if len(columns := {text("by"), text("stated-by")} - {""}) > 1:
        raise PolyarmError(
            f"Parameters can differ by {' or by '.join(sorted(columns))}; keep one of the two."
        )
    return columns.pop() if columns else ""
