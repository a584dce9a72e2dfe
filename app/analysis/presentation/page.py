"""From sections to files: one self-contained page, each figure as SVG and PDF, and each table as CSV."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from os import PathLike

import pandas as pd
from jinja2 import Environment, FunctionLoader, StrictUndefined
from matplotlib.figure import Figure

from ...progress import Progress, no_progress, progress_bar
from ..result_files import csv_bytes, save_files
from .drawing import as_file
from .parts import Part, Plot, Section, Table

TEMPLATES = files("polyarm.templates") / "report"
MAX_ROWS_SHOWN = 60
SHARES = {"pxp", "frequency", "se", "p_positive"}
"""Columns in which tiny values are rounded to 0. Other columns keep two significant figures."""
HEADINGS = {
    "n": "N",
    "n_participants": "N",
    **{name: name.upper() for name in ("nll", "aic", "bic", "pxp", "sd", "se", "rmse")},
    "pseudo_r2": "pseudo-R²",
    "test_nll": "test NLL",
    "cv_nll": "held-out NLL",
    "ibic": "iBIC",
    "looic": "LOOIC",
    **dict.fromkeys(["looic_se", "test_nll_se"], "its SE"),
    "loo_unreliable": "unreliable for",
    "r_hat": "R-hat",
    "ess": "ESS",
    "p_positive": "P(> 0)",
    "model": "learner",
    **dict.fromkeys(["low", "mean_low", "typical_low", "difference_low"], "95% from"),
    **dict.fromkeys(["high", "mean_high", "typical_high", "difference_high"], "95% to"),
    "se_clustered": "clustered SE",
    "p_clustered": "clustered p",
    "median_delta_aic": "median ΔAIC",
    "summed_delta_aic": "summed ΔAIC",
}


@dataclass(frozen=True, repr=False)
class Page:
    """Results, as the Python API gives them and as commands and the dashboard save them."""

    title: str
    lead: str
    sections: Sequence[Section]
    results: Mapping[str, pd.DataFrame]
    """The main tables, which are saved beside the page as NAME.csv."""
    warning: str = ""
    """A warning shown at the very top, if the results are not from real people."""
    attached: Mapping[str, bytes] = field(default_factory=dict)
    """Further files."""
    findings: Sequence[str] = ()
    """Sentences that follow the lead."""

    @property
    def figures(self) -> dict[str, Figure]:
        return {part.name: part.figure for part in self._parts() if isinstance(part, Plot)}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {part.name: part.rows for part in self._parts() if isinstance(part, Table)} | {**self.results}

    def files(self, progress: Progress = no_progress) -> dict[str, bytes]:
        """Return the content of each file, by its path. `report.html` has no script and loads nothing."""
        written = {self._path(name): csv_bytes(rows) for name, rows in self.tables.items()}
        for done, (name, figure) in enumerate(self.figures.items(), 1):
            written[f"figures/{name}.svg"] = as_file(figure, "svg")
            written[f"figures/{name}.pdf"] = as_file(figure, "pdf")
            progress(done, len(self.figures))
        return {"report.html": self._html(written).encode()} | written | {**self.attached}

    def text(self) -> str:
        """Return the page's text and captions, without the figures and tables."""
        parts = (part if isinstance(part, str) else getattr(part, "caption", "") for part in self._parts())
        return "\n".join(filter(None, [self.warning, self.title, self.lead, *self.findings, *parts]))

    def save(self, folder: str | PathLike[str]) -> None:
        with progress_bar("Drawing") as progress:
            save_files(folder, self.files(progress))

    def __repr__(self) -> str:
        return f"{self.title}\n  .tables: {', '.join(self.tables)}\n  .figures: {', '.join(self.figures)}"

    def _parts(self) -> list[Part]:
        return [part for section in self.sections for part in section.parts]

    def _path(self, table: str) -> str:
        return f"{table}.csv" if table in self.results else f"tables/{table}.csv"

    def _html(self, written: Mapping[str, bytes]) -> str:
        templates = Environment(
            loader=FunctionLoader(lambda name: (TEMPLATES / name).read_text("utf-8")),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {
            "kind": lambda part: "str" if isinstance(part, str) else type(part).__name__,
            "shown": _as_shown,
            "path": self._path,
            "image": lambda plot: base64.b64encode(written[f"figures/{plot.name}.svg"]).decode(),
        }
        return templates.get_template("page.html").render(
            page=self,
            date=f"{datetime.now(UTC):%Y-%m-%d}",
            version=version("polyarm"),
            max_rows=MAX_ROWS_SHOWN,
        )


def _as_shown(table: Table) -> list[tuple[str, bool, list[str]]]:
    """Return each non-empty column's heading, whether it holds numbers, and its formatted cells."""
    columns = []
    for name, values in table.rows.head(MAX_ROWS_SHOWN).items():
        cells = _cells(name, values)
        if any(cells):
            heading = HEADINGS.get(name, name.replace("_", " "))
            columns.append((heading, pd.api.types.is_numeric_dtype(values), cells))
    return columns


def _cells(name: str, values: pd.Series) -> list[str]:
    if not pd.api.types.is_numeric_dtype(values):
        return list(values.fillna("").astype(str))
    size = values.abs().max()
    decimals = 0 if (values.dropna() % 1 == 0).all() else 1 if size >= 100 else 2 if size >= 2 else 3

    def written(value: float) -> str:
        if name in ("p", "p_clustered"):
            return "< 0.001" if value < 0.001 else f"{value:.3f}"
        if name in ("r_hat", "ess"):
            return f"{value:.3f}" if name == "r_hat" else f"{value:,.0f}"
        if name == "cost":
            return f"{value:,.2f}"
        if decimals and 0.0001 <= abs(value) < 10 ** (1 - decimals) and name not in SHARES:
            return f"{value:.2g}".replace("-", "−")
        return f"{value:z,.{decimals}f}".replace("-", "−")

    return ["" if pd.isna(value) else written(value) for value in values]
