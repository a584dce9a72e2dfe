"""What a fitted learner expected on each trial: the trace that the compiled loop leaves as it scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import Option, PolyarmError
from ...importing.cells import as_text
from ...learners import Learner
from ...learners.compiled import likelihood, trace_type, value_names
from ...tasks.record import MAX_SECOND_ARMS
from .coding import Coding
from .histories import History
from .model import Model, parameter_of
from .selection import Selection


def trace(history: History, model: Model, estimates: Mapping[str, float]) -> NDArray[np.void]:
    """Return a `trace_type` record for each trial of the history, at the given estimates."""
    model = replace(model, learner=model.learner.plain)
    packed, order = history.packed(model.learner, whole=True)
    rows = np.empty(len(order), trace_type(model.learner, history.arms))
    score = likelihood(model.learner, history.rule, history.arms, tracing=True)
    score(Coding(model, history).values(estimates), packed, np.inf, rows.view(float))
    for name in "nll", "choice_nll":
        rows[name][np.isnan(rows[name])] = np.inf  # the learner has diverged
    answered, missed = np.split(rows[np.argsort(order)], [len(history.trials)])
    if len(missed) and history.missed:
        np.add.at(answered["nll"], history.neighbours, np.where(history.missed.is_fitted, missed["nll"], 0))
    return answered


def estimates_in(
    selection: Selection, fits: pd.DataFrame
) -> Iterator[tuple[History, Model, dict[str, float]]]:
    """Yield the history, the model and the coefficients of each fit of someone in the selection.

    The model has the fit's constants. `fits` may also be a table of hierarchical estimates.
    """
    models = {model.name: model for model in selection.models}
    if unknown := set(fits["model"]) - models.keys():
        raise PolyarmError(f"The fits are of {min(unknown)} too; name it in ", Option("models"), ".")
    histories = {history.participant: history for history in selection.histories}
    labels = {name: as_text(fits[name]) for name in ("participant", selection.by) if name}
    people: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in fits.assign(**labels).to_dict("records"):
        people.setdefault((row["participant"], row["model"]), []).append(row)
    for (participant, name), rows in people.items():
        if history := histories.get(participant):
            yield history, *_estimates(models[name], history, rows)


def _estimates(model: Model, history: History, rows: list[dict[str, Any]]) -> tuple[Model, dict[str, float]]:
    given = {name: value for name, value in rows[0].items() if pd.notna(value)}
    for name in (column for column in given if column != parameter_of(column)):
        if parameter_of(name) in model.learner.declared and not model.within_terms(parameter_of(name)):
            raise PolyarmError(
                f"The fits have {name}, so they were made with a formula. Give the same ",
                Option("formula"),
                ".",
            )
    if model.by:
        levels = ((name, row) for name in model.estimated for row in rows if name in row)
        given |= {f"{name}[{row[model.by]}]": row[name] for name, row in levels}
    usual = model.held(history.units)
    held = {name: given[name] for name in usual if name in given and len({row[name] for row in rows}) == 1}
    if changed := {name: value for name, value in held.items() if not _is_usual(name, value, usual, history)}:
        model = replace(model, fixed={**model.fixed, **changed})
    values, given = {}, {**model.fixed, **given}
    for name in Coding(model, history).names:
        # A level that was not fitted takes the values of the first that was.
        alike = (column for column in given if column.startswith(f"{parameter_of(name)}["))
        if (source := name if name in given else next(alike, None)) is None:
            raise PolyarmError(f"The fits have no column {name}, which {model.name} needs.")
        values[name] = given[source]
    return model, values


def _is_usual(name: str, value: float, usual: Mapping[str, float], history: History) -> bool:
    return value in history.trials["q0"] if name == "q0" and np.isnan(usual[name]) else value == usual[name]


def values_by_trial(history: History, model: Model, estimates: Mapping[str, float]) -> list[dict[str, float]]:
    """Return each trial's parameters and constants. Trials with equal values share a dictionary."""
    names, declared = value_names(model.learner), model.learner.declared
    cells, found = Coding(model, history).values(estimates).reshape(-1, len(names)).tolist(), {}
    keys = list(zip(history.cell_of_trial.tolist(), history.trials["q0"].tolist(), strict=True))
    for cell, start in set(keys):
        cell_values = dict(zip(names, cells[cell], strict=True))
        cell_values["q0"] = start if np.isnan(cell_values["q0"]) else cell_values["q0"]
        found[cell, start] = {name: cell_values[name] for name in declared}
    return [found[key] for key in keys]


def traces(selection: Selection, fits: pd.DataFrame) -> Iterator[tuple[History, Learner, NDArray[np.void]]]:
    """Yield the history, the learner and the trial-by-trial latents of each fit."""
    for history, model, estimates in estimates_in(selection, fits):
        yield history, model.learner, trace(history, model, estimates)


def predict(selection: Selection, fits: pd.DataFrame) -> pd.DataFrame:
    """Return the table of `latents.csv`, with a row for each fit and answered trial."""
    names = dict.fromkeys(["participant", *selection.groups, "block", "trial"])
    labels, tables = {name: selection.trials[name].to_numpy() for name in names}, []
    for history, learner, rows in traces(selection, fits):
        table = pd.DataFrame(
            {name: labelled[history.rows] for name, labelled in labels.items()}
            | _latents(history, learner, rows)
        )
        table.insert(1 + len(selection.groups), "model", learner.name)
        tables.append(table)
    if not tables:
        raise PolyarmError("None of the fits is of a participant who is in this table.")
    return pd.concat(tables, ignore_index=True)


def _latents(history: History, learner: Learner, rows: NDArray[np.void]) -> dict[str, Any]:
    values = np.where(
        (history.trials["new_arms"] == 1)[:, None] & (history.trials["offered"] == 0), np.nan, rows["values"]
    )
    columns = {
        "scored": history.is_fitted.astype(int),
        "p_action": np.exp(-rows["choice_nll"]),
        **{f"p_{arm}": chances for arm, chances in enumerate(rows["probabilities"].T, 1)},
        **{f"value_{arm}": arm_values for arm, arm_values in enumerate(values.T, 1)},
        "prediction_error": rows["error"],
    }
    columns |= {"expected_rating": rows["rating"]} if learner.rating_rule else {}
    cells = iter(rows["state"].T)
    for name, shape in learner.state_shapes(history.arms).items():
        is_the_values = (
            name == "values" and shape == (history.arms,) and not hasattr(learner.equations, "value")
        )
        for place in product(*(range(1, size + 1) for size in shape)) if name in learner.latent_state else ():
            column, cell = "_".join([name, *map(str, place)]), next(cells)
            if name == "second_values" and learner.has_steps:
                state, arm = divmod(place[0] - 1, MAX_SECOND_ARMS)
                if (
                    state < history.variables["n_states"].max()
                    and arm < history.variables["second_arms"].max()
                ):
                    columns[f"second_value_{state + 1}_{arm + 1}"] = cell
            elif not is_the_values:
                columns[f"state_{column}" if column in columns else column] = cell
    return columns
