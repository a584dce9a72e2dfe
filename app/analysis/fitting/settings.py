"""What to fit: a study's `[analysis]`, with the caller's options over it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from ...design.schema import Design
from ...errors import PolyarmError


@dataclass(frozen=True)
class Settings:
    models: Sequence[str] = ()
    """If none, those that are usual for the table."""
    blocks: str = ""
    """As in "2-4" or "1,3"; empty for all."""
    fix: Mapping[str, float] = field(default_factory=dict)
    """Values by `name`, or by `learner.name`."""
    free: Sequence[str] = ()
    """Constants to fit, named likewise."""
    constants: Mapping[str, float] = field(default_factory=dict)
    min_clicks_per_trial: float = 0
    max_timeout_share: float = 1
    allow_files: bool = False
    """Whether a model may be a file of code. Never for a name that came over the web."""

    @classmethod
    def of(
        cls,
        design: Design | None = None,
        *,
        models: str | Sequence[str] | None = None,
        blocks: str | None = None,
        fix: Mapping[str, float] | None = None,
        free: Sequence[str] = (),
        allow_files: bool = False,
    ) -> Self:
        """What is left as None comes from the design. `models` may be one text, as in "pg,rw"."""
        study = design.analysis if design else cls()
        if isinstance(models, str):
            models = [name for name in models.split(",") if name.strip()]
        return cls(
            models=models or study.models,
            blocks=study.blocks if blocks is None else str(blocks),
            fix=fix or {},
            free=[free] if isinstance(free, str) else free,
            constants=study.constants,
            min_clicks_per_trial=study.min_clicks_per_trial,
            max_timeout_share=study.max_timeout_share,
            allow_files=allow_files,
        )

    def blocks_in_words(self) -> str:
        return f"blocks {self.blocks}" if self.block_ranges() else "all blocks"

    def block_ranges(self) -> list[tuple[int, int]]:
        """The first and last block of each range; none for all blocks."""
        if self.blocks.strip().lower() in ("", "all"):
            return []
        ranges = []
        for part in self.blocks.split(","):
            ends = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
            if not ends or int(ends[1]) > int(ends[2] or ends[1]):
                raise PolyarmError(f'The blocks are given as "{self.blocks}"; write 2-4, or 1,3, or all.')
            ranges.append((int(ends[1]), int(ends[2] or ends[1])))
        return ranges
