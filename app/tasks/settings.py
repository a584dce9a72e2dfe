"""The base of every table of a study file, and the kinds of number that recur in them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Probability = Annotated[float, Field(ge=0, le=1)]
Points = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
Spread = Annotated[float, Field(ge=0, le=1_000_000)]
Markdown = Annotated[str, Field(json_schema_extra={"markdown": True})]


class Settings(BaseModel):
    """Strict, so that a misspelt key or a quoted number is an error and never a silent default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
