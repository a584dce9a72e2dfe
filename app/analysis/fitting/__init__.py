"""Fitting learners to a trial table.

selection = select(trials, Settings.of(design, models=["pg", "rw"]))
fits = fit(selection)
comparison = compare(fits)
"""

from .comparison import compare
from .fits import fit
from .model import Model
from .pooling import pool
from .prediction import predict
from .selection import Selection, select
from .settings import Settings

__all__ = ["Model", "Selection", "Settings", "compare", "fit", "pool", "predict", "select"]
