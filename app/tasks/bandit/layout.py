"""The settings of a whole task: its blocks, their types, its pictures and its schedule file."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import chain
from math import floor
from typing import Annotated, Any, Literal, Self

from numpy.random import Generator, default_rng
from pydantic import Field, PrivateAttr, TypeAdapter, ValidationInfo, field_validator, model_validator

from ..settings import Points
from ..sheet import Understanding, sheet_named
from ..task import EXAMPLE_SEED, Task
from .block_rows import rows_of
from .blocks import OF_A_CONTEXT, Block
from .contexts import interleaved, renumbered
from .criteria import with_goals
from .dealing import latin_square, place_on_screen
from .mistakes import idle_settings, mistakes_in_contexts, mistakes_in_cues, mistakes_in_endings
from .pictures import SHAPES, ArmPicture, pictures_needed
from .row import Row, uses_of
from .schedule_columns import SHOWN
from .schedule_file import ScheduleFile, Schedules, read_schedule_file
from .understanding import misreadings, understand

TypeName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]
BLOCKS = TypeAdapter(dict[str, Block])


class Layout(Block, Task):
    """Each block is made from settings, or read from a schedule file. A block type changes some settings."""

    blocks: int = Field(1, ge=1, le=1000, title="Blocks")
    """Blocks in all, each with new arms. Block types share them equally, and by default have one each."""
    block_types: dict[TypeName, dict[str, Any]] = Field(
        {}, max_length=12, title="Block types", json_schema_extra={"changes": list(Block.model_fields)}
    )
    """Kinds of block that everyone plays, each with the settings in which it differs."""
    contexts: dict[TypeName, dict[str, Any]] = Field(
        {}, max_length=16, title="Contexts", json_schema_extra={"changes": [*OF_A_CONTEXT]}
    )
    """Problems that take turns within each block, each with its own arms and its own settings."""
    go_no_go: bool = Field(False, title="Go or no-go")
    """Whether a trial shows one picture. Waiting out the time limit is arm 1, and responding is arm 2."""
    timeout_reward: Points = Field(0, title="Points for a missed trial, at most")
    """What a time-out pays, or what the worst choice pays if that is less, so that waiting never wins."""
    block_order: Literal["fixed", "shuffled", "counterbalanced"] = Field(
        "fixed", title="Order of the block types"
    )
    """As they are written; at random for each run; or dealt out evenly, by a balanced Latin square."""
    rest_every: int = Field(1, ge=0, le=1000, title="Blocks between rests")
    """A rest follows this many blocks; 0 for none."""
    shuffle_positions: Literal["trial", "block"] = Field("trial", title="Shuffle the positions")
    """Whether the arms change places on the screen with each `trial`, or only with each `block`."""
    history: int = Field(0, ge=0, le=10, title="Earlier rewards in view")
    """How many of each arm's latest rewards stay beneath its picture."""
    show_horizon: bool = Field(False, title="Show the rounds that are left")
    """Whether a row of boxes above the arms has one for each round, in blocks of up to 30."""
    pictures: list[ArmPicture] = Field([], max_length=200, title="Your own pictures")
    """They are given to the arms at random for each run. Without any, Polyarm's own shapes are."""
    cue_pictures: list[ArmPicture] = Field([], max_length=200, title="Pictures for cues and labels")
    """A cue or a label that names one of these files shows the picture."""
    schedule: str = Field("", title="Schedule file", json_schema_extra={"file": "table"})
    """A CSV or Excel file of the study. It then decides the blocks, trials and arms."""
    decks: bool = Field(False, title="The schedule's arms are decks")
    """Whether the n-th choice of an arm pays the n-th row of the schedule's block, as cards from a deck."""
    show_columns: bool = Field(True, title="Use the schedule's amounts, labels, cues and losses")
    """If not, its `amount_`, `label_`, `loss_` and `cue` columns are exported, and never shown."""

    _rules: dict[str, Block] = PrivateAttr({})
    """The rules of each block type. Those that all types share are under ""."""
    _problems: dict[str, dict[str, Block]] = PrivateAttr({})
    """For each block type, the rules of each of its contexts. Without contexts it has one, named ""."""
    _file: ScheduleFile | None = PrivateAttr(None)
    _schedules: Schedules = PrivateAttr({})
    """The file's schedules. For a preview, their rewards are scrambled."""
    _examples: list[list[Row]] = PrivateAttr([])
    """Blocks that show all that the task can do: the file's, or else one of each type."""
    _uses: set[str] = PrivateAttr(set())
    """The features that the examples use, which decide the columns and the instructions."""

    # Checking the settings.

    @model_validator(mode="before")
    @classmethod
    def _one_block_of_each_type(cls, settings: Any) -> Any:
        types = settings.get("block_types") if isinstance(settings, dict) else None
        return {"blocks": len(types)} | settings if types and isinstance(types, dict) else settings

    @field_validator("block_types", "contexts")
    @classmethod
    def _change_a_block(cls, tables: dict[str, dict[str, Any]], info: ValidationInfo) -> Any:
        is_context = info.field_name == "contexts"
        what, allowed = ("context", OF_A_CONTEXT) if is_context else ("block type", list(Block.model_fields))
        for name, changed in tables.items():
            for key in changed.keys() - allowed:
                near = get_close_matches(key, allowed, 1) or allowed
                raise ValueError(f"has {name}.{key[:40]}, which a {what} cannot set; use {', '.join(near)}")
        for changes in (is_context and info.data.get("block_types", {}).values()) or [{}]:
            _block_rules(info.data | changes, tables)
        return tables

    @model_validator(mode="after")
    def _can_be_played(self, info: ValidationInfo) -> Self:
        self._rules = _block_rules(dict(self), {"": {}} | self.block_types)
        self._problems = {name: self._contexts_of(rules) for name, rules in self.types.items()}
        if self.schedule:
            self._read_schedule(info)
        elif self.decks:
            raise ValueError("has decks; give their cards in a schedule file, or remove it")
        elif self.blocks % len(self.types):
            raise ValueError(
                f"has {self.blocks} blocks; give a multiple of its {len(self.types)} block types"
            )
        for kind, setting in ("normal", "means"), ("binary", "probabilities"):
            default, played = Block.model_fields[setting].default, self.played
            if all(rules.rewards != kind for rules in played) and any(
                getattr(rules, setting) != default for rules in played
            ):
                raise ValueError(
                    f'gives {setting}, which only rewards = "{kind}" uses; add that, or remove them'
                )
        if mistake := next(chain(mistakes_in_contexts(self), mistakes_in_cues(self)), ""):
            raise ValueError(mistake)
        self._examples = self._example_blocks()
        self._uses = self._uses_of_examples()
        if mistake := next(mistakes_in_endings(self), ""):
            raise ValueError(mistake)
        if (needed := self._pictures_needed) > len(self._picture_names):
            raise ValueError(f"shows {needed} arms in a block; give at least that many different pictures")
        return self

    def _example_blocks(self) -> list[list[Row]]:
        if self.schedule:
            return self.labelled(self._file_blocks)
        rng, blocks = default_rng(EXAMPLE_SEED), []
        for name, rules in self.types.items():
            # Long enough for each context to come, which in a shorter block any of them may.
            whole = rules.model_copy(update={"trials": max(rules.trials, len(self._problems[name]))})
            blocks.append(self.rows_from(whole, rng, name))
        return self.labelled(blocks)

    def _uses_of_examples(self) -> set[str]:
        uses = uses_of(self._examples)
        if self._file:
            uses |= self._file.uses
        else:
            uses |= set().union(*(rules.changes for rules in self.played)) or {"steady"}
        further = {
            "carry_on": self.blocks > 1 and any(rules.carry_on for rules in self.types.values()),
            "go": self.go_no_go,
            "set_size": not self.schedule and any(rules.set_size for rules in self.played),
            "pictures": "cued" not in uses,
            "loss": "losses" in uses or self._lowest_reward() < 0,
        }
        return uses | {name for name, is_used in further.items() if is_used}

    def _contexts_of(self, rules: Block) -> dict[str, Block]:
        if rules.set_size and not self.schedule:
            return {f"picture {number}": rules for number in range(1, rules.set_size + 1)}
        return _block_rules(dict(rules), self.contexts) or {"": rules}

    def _lowest_reward(self) -> float:
        if not (file := self._file):
            return min(rules.lowest_reward(min(rules.means)) for rules in self.played)
        if "draw_1" in file.columns or "amounts" in file.uses:
            return min(least for least, _ in file.ranges.values())
        steady = {"start_sd": 0, "drift_sd": 0}  # the file decides the means
        return min(
            rules.model_copy(update=steady).lowest_reward(file.ranges[name][0])
            for name, rules in self._file_rules.items()
        )

    @property
    def _file_rules(self) -> dict[str, Block]:
        return {
            name: self._rules.get(name, self._rules[""]) for name in (self._file.ranges if self._file else ())
        }

    def understanding(self) -> Understanding | None:
        return (
            understand(self._file, self._file_rules, self.block_order == "shuffled") if self._file else None
        )

    def rules_in_play(self) -> dict[str, Any]:
        matters = self._file and any(map(SHOWN.fullmatch, self._file.columns))
        return self.model_dump(exclude=None if matters else {"show_columns"})

    def paid_for_missing(self, row: Row) -> float:
        """Return the points for a missed trial, which are never more than the worst choice would pay.

        Otherwise waiting would be the best play among losses.
        """
        contexts = self._problems.get(row.block_type) or {"": self._rules[""]}
        paid, worst = float(self.timeout_reward), min(row.offered_means)
        if self._file and (row.means_are_draws or row.losses):  # this row's means are only its luck
            worst = self._file.worst_averages[row.block_type, row.context]
        for rules in [contexts[row.context]] if row.context in contexts else contexts.values():
            if rules.rewards == "binary":
                paid = min(paid, rules.lose, *rules.amounts)
            elif not self.schedule:
                worst = min(worst, *rules.means)
        return paid if paid <= worst + 1e-9 else floor(worst)

    def flaws(self) -> Iterator[str]:
        yield from super().flaws()
        yield from idle_settings(self)
        if self._file:
            yield from dict.fromkeys(misreadings(self._file, self._file_rules))

    def _read_schedule(self, info: ValidationInfo) -> None:
        if self.block_order == "counterbalanced":
            raise ValueError(
                "has a schedule file, which decides the order; remove block_order, "
                "and put a schedule for each order in the file"
            )
        types = {name: self._rules[name] for name in self.block_types}
        sheet = sheet_named(self.schedule, info)
        self._file = read_schedule_file(sheet, self._rules[""], types, self.show_columns, self.decks)
        self._schedules = self._file.schedules
        # The texts and the analysis quote these two.
        vars(self).update(
            blocks=max(map(len, self._schedules.values())), trials=max(map(len, self._file_blocks))
        )
        if self.block_order == "shuffled" and any(
            block[0].phase or block[0].carries_on for block in self.labelled(self._file_blocks)
        ):
            raise ValueError(
                "has blocks that go on from the one before, and so cannot be shuffled; fix their order"
            )

    # Making the rows.

    def rules_of(self, block_type: str) -> Block:
        return self._rules.get(block_type, self._rules[""])

    def rows_from(self, rules: Block, rng: Generator, block_type: str = "") -> list[Row]:
        """Draw one block's rows from its settings."""
        contexts = self._contexts_of(rules)
        rows = rows_of(rules, rng) if "" in contexts else interleaved(rules, contexts, self.is_cued, rng)
        if not self.is_cued:
            rows = place_on_screen(rows, self.shuffle_positions, rng)
            return [row._replace(block_type=block_type) for row in rows] if block_type else rows
        variables = {"set_size": rules.set_size} if rules.set_size else {}
        rows = [
            row._replace(cued=True, placed=True, block_type=block_type, variables=variables) for row in rows
        ]
        return [renumbered(row, [1, 2]) for row in rows] if self.go_no_go else rows

    def labelled(self, blocks: list[list[Row]]) -> list[list[Row]]:
        """Return a run's blocks with what their order adds to each row, such as carrying on."""
        # Unless all carry on or none does, a block's arms depend on which block came before.
        is_movable = (
            self.block_order == "shuffled" and len({of_type.carry_on for of_type in self.types.values()}) == 1
        )
        labelled = []
        for number, block in enumerate(blocks):
            rules = self.rules_of(block[0].block_type)
            added = {"carries_on": bool(number and rules.carry_on), "movable": is_movable}
            added |= {"cued": True, "placed": True} if self.is_cued else {}
            if any(getattr(block[0], name) != value for name, value in added.items()):
                block = [row.with_fields(added) for row in block]
            if self._file and rules.cue and "cue" not in self._file.further.shown:
                block = [row._replace(cue_shown=rules.cue) for row in block]
            labelled.append(block if self.schedule else with_goals(block, rules))
        return labelled

    def type_orders(self) -> list[list[str]]:
        """Return the orders of the block types that are dealt out evenly."""
        return latin_square(list(self.types)) if self.block_order == "counterbalanced" else [list(self.types)]

    # The task's size.

    @property
    def types(self) -> dict[str, Block]:
        rules = self._rules or _block_rules(dict(self), {"": {}} | self.block_types)
        return {name: rules[name] for name in self.block_types or [""]}

    @property
    def problems(self) -> dict[str, dict[str, Block]]:
        return self._problems

    @property
    def file(self) -> ScheduleFile | None:
        return self._file

    @property
    def uses(self) -> set[str]:
        return self._uses

    @property
    def played(self) -> list[Block]:
        """Return the rules of every context of every block type."""
        return [rules for contexts in self._problems.values() for rules in contexts.values()]

    @property
    def is_cued(self) -> bool:
        """Return whether a trial shows one picture and the arms are responses to it, as in go/no-go."""
        return self.go_no_go or any(rules.set_size for rules in self.types.values())

    @property
    def _file_blocks(self) -> list[list[Row]]:
        return [block for blocks in self._schedules.values() for block in blocks]

    @property
    def _pictures_needed(self) -> int:
        if self.schedule:
            return max(pictures_needed(self.labelled(blocks)) for blocks in self._schedules.values())
        return max(map(len, self._problems.values())) if self.is_cued else self.n_arms

    @property
    def _picture_names(self) -> list[str]:
        return list(dict.fromkeys(picture.file for picture in self.pictures)) or list(SHAPES)

    @property
    def n_arms(self) -> int:
        if self.schedule:
            return len(self._file_blocks[0][0].means)
        together = max if self.is_cued else sum
        return max(
            together([len(rules.levels) for rules in contexts.values()])
            for contexts in self._problems.values()
        )

    @property
    def most_on_offer(self) -> int:
        offers = (offer for rules in self.played for offer in rules.offers())
        return max(self._file.offer_sizes if self._file else map(len, offers))

    @property
    def n_places(self) -> int:
        return 1 if self.go_no_go else self.most_on_offer

    @property
    def trials_per_block(self) -> int:
        return (
            self.trials
            if self.schedule
            else max(rules.trials + rules.test_trials for rules in self.types.values())
        )

    @property
    def n_trials(self) -> int:
        if self.schedule:
            return max((sum(map(len, blocks)) for blocks in self._schedules.values()), default=0)
        return (
            self.blocks
            // len(self.types)
            * sum(rules.trials + rules.test_trials for rules in self.types.values())
        )


def _block_rules(settings: Mapping[str, Any], types: Mapping[str, dict[str, Any]]) -> dict[str, Block]:
    shared = {name: settings[name] for name in Block.model_fields if name in settings}
    return BLOCKS.validate_python({name: shared | changes for name, changes in types.items()})
