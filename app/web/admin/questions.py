"""The questions around which a form of models is built, and the summary of its answers."""

from flask import abort, render_template
from flask.typing import ResponseReturnValue

from ...analysis.options import Modelling
from ...design.editing import Setting, setting_of
from ...errors import PolyarmError
from ...importing.options import Reading
from ...jobs.controls import as_control
from ...jobs.recipes import KINDS
from ...jobs.results import pilots
from .blueprints import admin
from .forms import text
from .model_forms import BY_MENUS, declared, differing_by

MODELS, DIFFERENCES, TRIALS, FURTHER = "Models", "What may differ", "Trials", "Also"
QUESTIONS = {
    MODELS: ("models", "generate", "variant", "search", "fix", "free", "prior"),
    DIFFERENCES: ("pool", "by", "formula", "effects", "reference", "differences", "effect_sizes"),
    TRIALS: ("blocks", "score", "trials", "time_limit_ms"),
}
SENTENCES = {
    "models": "{}.",
    "search": "The best combination of parts is searched for.",
    "pool": "Everyone is also fitted together, in a hierarchical fit.",
    "by": "Every parameter differs by {}.",
    "formula": "{}.",
    "effects": "In a hierarchical fit, every parameter and its change within people may go with {}.",
    "blocks": "Blocks: {}.",
}
TAKEN_WITH_A_TABLE = [name for name in Reading.model_fields if name != "by"]


def fields_of(declaration: type[Modelling], question: str) -> list[str]:
    """Return the fields that answer a question. A field that answers none of the three is a further one."""
    placed = [*TAKEN_WITH_A_TABLE, "only_as_given", *(name for names in QUESTIONS.values() for name in names)]
    names = QUESTIONS.get(question) or [name for name in declaration.model_fields if name not in placed]
    return [
        name for name in names if name in declaration.model_fields and not declaration.typed(name).is_file
    ]


@admin.app_template_global()
def other_controls(kind: str, question: str, drawn: tuple[str, ...] = ()) -> list[Setting]:
    """Return a control for each field of a question that the templates do not draw by hand."""
    declaration = KINDS[kind][1]
    names = [name for name in fields_of(declaration, question) if name not in (*BY_MENUS, *drawn)]
    return [setting_of(declaration, name) for name in names]


@admin.post("/summary/<kind>")
def form_summary(kind: str) -> ResponseReturnValue:
    """Render a summary of the analysis that the posted form would run. This changes nothing."""
    declaration = KINDS[kind][1] if kind in KINDS else abort(404)
    unread = {name: None for name in TAKEN_WITH_A_TABLE if name in declaration.model_fields}
    try:
        answers = answers_of(declared(declaration, by=differing_by(), **unread))
    except PolyarmError as error:
        return render_template("admin/form_summary.html", problem=error.worded(as_control))
    if pilot := pilots().get(text("pilot")):
        answers["Pilot"] = f"People are simulated like those of {pilot}."
    return render_template("admin/form_summary.html", answers=answers)


def answers_of(asked: Modelling) -> dict[str, str]:
    """Return a plain summary of a declaration, by the form's headings. It covers every option set."""
    declaration, given = type(asked), asked.keywords()
    answers = {
        question: [
            _in_words(asked, name)
            for name in fields_of(declaration, question)
            if name in given or name == "participants"
        ]
        for question in (*QUESTIONS, FURTHER)
    }
    if not given.keys() & {"by", "formula", "variant"}:
        answers[DIFFERENCES].insert(0, "Each person's parameters are the same throughout.")
    if "score" not in given:
        answers[TRIALS].append("Every free choice in them is scored, except in a test phase.")
    return {question: " ".join(said) for question, said in answers.items() if said}


def _in_words(asked: Modelling, name: str) -> str:
    field, value = type(asked).model_fields[name], getattr(asked, name)
    values = ", ".join(map(str, value)) if asked.typed(name).commas else "; ".join(asked.texts(name))
    if name in SENTENCES:
        return SENTENCES[name].format(values)
    return f"{field.title}." if value is True else f"{field.title}: {values}."
