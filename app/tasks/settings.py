"""The base of every table of a study file, and the kinds of number that recur in them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Probability = Annotated[float, Field(ge=0, le=1)]
IN_POINTS = Field(json_schema_extra={"points": True})
"""Marks a number that a study's texts write as money, where points are shown so."""
Points = Annotated[int, Field(ge=-1_000_000, le=1_000_000), IN_POINTS]
Spread = Annotated[float, Field(ge=0, le=1_000_000)]
Markdown = Annotated[str, Field(json_schema_extra={"markdown": True})]


class Settings(BaseModel):
    """Strict, so that a misspelt key or a quoted number is an error and never a silent default."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )
