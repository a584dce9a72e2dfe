"""The base of every table of a study file, and the kinds of number that recur in them."""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Probability = Annotated[float, Field(ge=0, le=1)]
IN_POINTS = Field(json_schema_extra={"points": True})
"""Marks a number that a study's texts write as money, where points are shown so."""
Points = Annotated[int, Field(ge=-1_000_000, le=1_000_000), IN_POINTS]
Spread = Annotated[float, Field(ge=0, le=1_000_000)]
Markdown = Annotated[str, Field(json_schema_extra={"markdown": True})]


class Settings(BaseModel):
    """A section of a study file. It is strict, so a misspelt key is an error and never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    @cache
    def docstrings(cls) -> dict[str, str]:
        """Return the docstring under each setting that this class itself declares.

        Pydantic could read them as each class is made, but that would take a tenth of a usual fit's time.
        """
        try:
            (statement,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
        except (OSError, SyntaxError):  # a plugin's file has been edited since it was loaded
            return {}
        found = {}
        for setting, following in pairwise(getattr(statement, "body", ())):
            match setting, following:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
        return found
