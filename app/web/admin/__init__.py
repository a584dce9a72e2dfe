"""The dashboard. Each module is one page, or a few that belong together."""

from flask import Flask
from flask_wtf.csrf import CSRFError

from ..turns import present_turn
from . import (
    accounts,
    analysis,
    bonuses,
    corrections,
    deleting,
    design,
    downloads,
    entrance,
    filters,
    launch,
    opening,
    payments,
    questions,
    repeats,
    restored,
    results,
    run_pay,
    runs,
    sessions,
    stale,
    studies,
    study_file,
    transfers,
    uploads,
    watch,
)
from .blueprints import admin, study_pages

# Importing a module adds its pages to the blueprints.
__all__ = [
    "accounts",
    "analysis",
    "bonuses",
    "corrections",
    "deleting",
    "design",
    "downloads",
    "launch",
    "opening",
    "payments",
    "questions",
    "restored",
    "results",
    "run_pay",
    "runs",
    "sessions",
    "studies",
    "study_file",
    "transfers",
    "uploads",
    "watch",
]


def register(app: Flask) -> None:
    entrance.login_manager.init_app(app, add_context_processor=False)
    app.jinja_env.filters.update(filters.FILTERS)
    app.register_error_handler(CSRFError, entrance.after_expiry)
    app.add_template_global(repeats.open_form)
    app.add_template_global(stale.shown_for)
    app.add_template_global(present_turn)
    for blueprint in (entrance.blueprint, admin, study_pages):
        app.register_blueprint(blueprint)
