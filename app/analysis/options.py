"""What a user can ask of an analysis. A new option is a field here, and the code that reads it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, field_validator

from ..declaration import Counts, Declaration, Groups, Names, Numbers, Texts, Typed, option, read_pairs
from ..design.analysis import block_ranges, read_priors
from ..design.formulas import parse_formula, parse_variant
from ..errors import Option, PolyarmError
from ..importing.options import Reading

USUAL_STUDIES = 5
"""The default number of studies to simulate from each model, to check recovery on a table."""


def _examples(given: Any) -> list[tuple[str, int]]:
    given = [given] if isinstance(given, str) else given
    pairs = [example.rpartition(":")[::2] if isinstance(example, str) else example for example in given]
    if not all(participant and str(block).isdecimal() for participant, block in pairs):
        raise PolyarmError(Option("examples"), ": give a participant and a block, as in p0003:2.")
    return [(str(participant), int(block)) for participant, block in pairs]


def _settings(given: Any) -> dict[str, Any]:
    return dict(given) if hasattr(given, "keys") else read_pairs(given)


def _priors(given: Any) -> dict[str, str]:
    return {name: f"{mean:g},{sd:g}" for name, (mean, sd) in read_priors(given).items()}


Priors = Annotated[dict[str, str], BeforeValidator(_priors)]


class Modelling(Declaration):
    """Which models are fitted, and to which choices. What is not given comes from the study's [analysis]."""

    models: Names = option([], "Learners", Typed("A,B", commas=True))
    """Learners, as in pg,rw+panel,./mine.py."""
    blocks: str = option("", "Blocks to fit", Typed("2-4"), coerce_numbers_to_str=True)
    """The blocks to fit, as in 2-4, or all."""
    fix: Numbers = option({}, "Hold a parameter", Typed("NAME=VALUE"))
    """Hold a parameter or constant at a value, as in pg.alpha=0.2."""
    free: Names = option([], "Also fit", Typed("NAME"))
    """Fit a constant, such as q0."""
    formula: Texts = option([], "Formulas", Typed("FORMULA"))
    """Let a parameter follow columns of the trial or of the person, as in "alpha ~ block_type * anxiety"."""
    score: Groups = option({}, "Score only the choices with", Typed("COLUMN=VALUE"))
    """Score only these choices, as in trial=5, and learn from all."""
    prior: Priors = option({}, "Priors of the population's means", Typed("NAME=MEAN,SD"))
    """The prior of a parameter's population mean, on its unbounded scale, as in alpha=-1,0.5."""
    only_as_given: bool = option(False, "Take no formula, levels, scored trials or prior from the study")
    """Take no formula, `by`, `score` or prior from the study's [analysis]."""

    @field_validator("formula")
    @classmethod
    def _can_be_parsed(cls, formulas: list[str]) -> list[str]:
        return [text for text in formulas if text.strip() and parse_formula(text)]

    @field_validator("blocks")
    @classmethod
    def _can_be_read(cls, blocks: str) -> str:
        block_ranges(blocks)
        return blocks


class Fitting(Reading, Modelling):
    """The analysis of a trial table."""

    study: Any = option(None, "Study file", Typed("DESIGN", is_file=True))
    """Follow this preset's or study file's [analysis]. By default, that of a study.toml beside the table."""
    variant: Texts = option([], "Variants", Typed("VARIANT"), max_length=30)
    """Also fit a model with formulas and values of its own, as in "fast: rw; alpha ~ block_type; q0=0"."""
    search: bool = option(False, "Search for the best combination of parts")
    """Also find the combination of parts that the data support best, and say what even that misses."""
    time_limit_ms: float | None = option(None, "Time limit in milliseconds", Typed("N"), ge=0, le=3_600_000)
    """For models of response times, where no study file gives it. With 0, missed trials are skipped."""
    pool: bool = option(False, "Also fit hierarchically")
    """Also fit each learner hierarchically, which tests whether the groups differ."""
    effects: Names = option([], "Effects", Typed("COLUMN", flag="effect"))
    """In a hierarchical fit, regress every parameter on this column, which has one value a person."""
    reference: Texts = option([], "Compare the other groups or levels with", Typed("LEVEL"))
    """The level that effects are against, such as placebo. By default, the first in alphabetical order."""
    covariates: Any = option(None, "Table of participants", Typed("FILE", is_file=True))
    """A table with a row for each participant. By default, a participants.csv beside the table."""
    cross_validate: bool = option(False, "Cross-validate")
    """Also score each block from a fit to the others."""
    latents: bool = option(False, "Save values and prediction errors")
    """Also write each trial's probabilities, values and prediction error, as latents.csv."""
    recover: int = option(0, "Studies to simulate, to check recovery", Typed("N"), ge=0, le=200)
    """In a report, let each model's fitted population play these very trials so often, and analyse that."""
    examples: Annotated[list[tuple[str, int]], BeforeValidator(_examples)] = option(
        [], "Blocks to draw", Typed("PARTICIPANT:BLOCK", flag="example")
    )
    """In a report, draw this block trial by trial, as in p0003:2. By default, a typical one."""

    @field_validator("variant")
    @classmethod
    def _variants_can_be_parsed(cls, variants: list[str]) -> list[str]:
        return [text for text in variants if text.strip() and parse_variant(text)]


class Planning(Modelling):
    """What recovery and power share."""

    by: str = option("", "Parameters differ by", Typed("COLUMN"))
    """Give each participant parameters of their own for each value of this column."""
    pilot: Any = option(None, "Pilot", Typed("PATH", is_file=True))
    """Simulate people like those of this trial table, or of its fits.csv."""
    vary: Annotated[dict[str, Any], BeforeValidator(_settings)] = option(
        {}, "Compare designs", Typed("KEY=A,B")
    )
    """Compare designs with these values of a setting, as in task.trials=40,80."""
    seed: int = option(0, "Seed", Typed("N"), ge=0)
    """The same seed gives the same result."""


class Recovery(Planning):
    generate: Names = option([], "Learners to simulate", Typed("A,B", commas=True))
    """The learners to simulate. By default, those that are fitted."""
    participants: int = option(100, "Simulated people of each", Typed("N"), ge=3)
    """How many people to simulate of each learner."""
    pool: bool = option(False, "Recover hierarchical estimates")
    """Hold the hierarchical estimates against the truth, in place of the separate ones."""


class Power(Planning):
    participants: Counts = option(
        [10, 20, 40, 80], "Numbers of participants to try", Typed("N,N", commas=True)
    )
    """Numbers to recruit, in all."""
    trials: Counts = option([], "Trials in a block", Typed("N,N", commas=True))
    """Trials in a block. By default, the design's."""
    differences: Numbers = option({}, "Groups differ in", Typed("NAME=VALUE", flag="difference"))
    """A true difference between two groups, as in pg.eta=0.02."""
    effect_sizes: Numbers = option({}, "True effects of the formula", Typed("NAME=SIZE", flag="effect-size"))
    """A true effect of a formula's term on the unbounded scale, as in alpha:block_type:anxiety=0.3."""
    population: int = option(200, "Simulated people of each", Typed("N"), ge=20)
    """Simulated people of each learner, from whom studies are drawn. More give a smaller error."""
    share: float = option(1, "Share who follow the true learner", Typed("SHARE"), gt=0, le=1)
    """The share of people who follow the true learner; the rest follow the others."""


def declaring(name: str) -> type[Declaration]:
    """Return the first class of options that has a field of this name."""
    return next(declaration for declaration in (Fitting, Power, Recovery) if name in declaration.model_fields)


def as_flag(option: Option) -> str:
    """Return an option that a message names, written as on the command line."""
    given = f"{option.key}={option.value}" if option.key else str(option.value)
    quoted = f'"{given}"' if {" ", "*"} & set(given) else given
    return f"{declaring(option.name).flag(option.name)} {quoted}".strip()
