"""The settings of a whole task: its blocks, their types, its pictures and its schedule file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import chain
from math import floor, inf
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, TypeAdapter, ValidationInfo, field_validator, model_validator

from ..record import MAX_ARMS
from ..settings import Points
from ..sheet import Understanding, sheet_named
from ..task import Draws, Task
from .blocks import OF_A_CONTEXT, Block
from .dealing import net
from .pictures import SHAPES, ArmPicture, pictures_needed
from .schedule_columns import SHOWN
from .schedule_file import ScheduleFile, Schedules, read_schedule_file
from .understanding import misreadings, understand

TypeName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]
BLOCKS = TypeAdapter(dict[str, Block])
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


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
    show_columns: bool = Field(True, title="Use the schedule's amounts, labels, cues and losses")
    """If not, its `amount_`, `label_`, `loss_` and `cue` columns are exported, and never shown."""

    _rules: dict[str, Block] = PrivateAttr({})
    """Those of each block type, and under "" those that the types share."""
    _problems: dict[str, dict[str, Block]] = PrivateAttr({})
    """For each block type, the rules of each of its contexts. Without contexts it has one, named ""."""
    _file: ScheduleFile | None = PrivateAttr(None)
    _schedules: Schedules = PrivateAttr({})
    """The file's, or for a preview the same with scrambled rewards."""
    _worst_scheduled: dict[str, float] = PrivateAttr({})
    """For each block type of the file, what the worst arm on offer pays on average."""
    _uses: set[str] = PrivateAttr(set())
    """Which of the FLAGS, and of the labels that are columns, any block has."""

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
        elif self.blocks % len(self.types):
            raise ValueError(
                f"has {self.blocks} blocks; give a multiple of its {len(self.types)} block types"
            )
        for kind, setting in ("normal", "means"), ("binary", "probabilities"):
            default, played = Block.model_fields[setting].default, self.played
            if all(each.rewards != kind for each in played) and any(
                getattr(each, setting) != default for each in played
            ):
                raise ValueError(
                    f'gives {setting}, which only rewards = "{kind}" uses; add that, or remove them'
                )
        if mistake := next(chain(self._mistakes_in_contexts(), self._mistakes_in_cues()), ""):
            raise ValueError(mistake)
        if (needed := self._pictures_needed) > len(self._picture_names):
            raise ValueError(f"shows {needed} arms in a block; give at least that many different pictures")
        used = [self._file.uses] if self._file else [each.uses() for each in self.played]
        uses = {
            "block_type": self.block_types,
            "context": any(len(contexts) > 1 or "" not in contexts for contexts in self._problems.values()),
            "turns": len(self.contexts) > 1,
            "carry_on": self.blocks > 1 and any(each.carry_on for each in self.types.values()),
            "cue": any(each.cue for each in self.played),
            "go": self.go_no_go,
        }
        self._uses = set().union(*used, (name for name, is_used in uses.items() if is_used))
        if not self._uses & {"go", "set_size"}:
            self._uses.add("pictures")
        if not (self._file or self._uses & {"reversal", "drift"}):
            self._uses.add("steady")
        if "losses" in self._uses or self._lowest_reward() < 0:
            self._uses.add("loss")
        return self

    def _contexts_of(self, rules: Block) -> dict[str, Block]:
        if rules.set_size and not self.schedule:
            return {f"picture {number}": rules for number in range(1, rules.set_size + 1)}
        return _block_rules(dict(rules), self.contexts) or {"": rules}

    def _mistakes_in_contexts(self) -> Iterator[str]:
        types = list(self.types.values())
        has_sets = any(each.set_size for each in types)
        if self.schedule and (self.contexts or has_sets):
            yield "has a schedule file; give contexts and set sizes in its columns, and not as settings"
        if has_sets and (self.contexts or not all(each.set_size and not each.cue for each in types)):
            yield "has a set_size, which makes its own contexts and cues; give every block one, and no others"
        if (has_sets or self.go_no_go) and any(
            each.test_trials or each.groups or each.on_offer for each in self.played
        ):
            yield "has arms that are responses and not pictures; remove test_trials, groups and on_offer"
        if self.go_no_go and not self.time_limit_s:
            yield "has go_no_go, in which waiting is a choice; give a time_limit_s"
        if self.go_no_go and (
            self.n_arms != 2
            or any(each.forced_trials or each.amounts or each.feedback == "all" for each in self.played)
            or (self._file and self._file.uses & {"forced", "amounts", "labels", "full_feedback"})
            or (self._file and self._file.offer_sizes != {2})
        ):
            yield "has go_no_go; give two arms, no-go first, and no forcing, amounts, labels or full feedback"
        if any(
            len({bool(each.amounts) for each in contexts.values()}) > 1
            for contexts in self._problems.values()
        ):
            yield "has amounts in only some contexts; give them in all or in none"
        if self.n_arms > MAX_ARMS:
            yield f"has {self.n_arms} arms in its contexts; give at most {MAX_ARMS}"
        sizes = [[len(each.levels) for each in contexts.values()] for contexts in self._problems.values()]
        for place, rules in enumerate(() if self.schedule else types):
            is_only_first = place == 0 and self.blocks == len(types)
            before = ([] if is_only_first else [sizes[place - 1]]) if self.block_order == "fixed" else sizes
            if rules.carry_on and any(each != sizes[place] for each in before):
                yield "has carry_on after a block with other arms; give both the same number of arms"

    def _mistakes_in_cues(self) -> Iterator[str]:
        texts = {each.cue for each in self.played}
        for trial in chain(*self._file_blocks) if self._file and self._file.further.shown else ():
            texts.update([trial.get("cue_shown", ""), *trial.get("labels", ())])
        for text in sorted(texts - {picture.file for picture in self.cue_pictures}):
            if text.lower().endswith(PICTURE_SUFFIXES):
                yield f"shows {text} as a cue or a label; list it in cue_pictures, with its description"

    def _lowest_reward(self) -> float:
        if not (file := self._file):
            return min(each.lowest_reward(min(each.means)) for each in self.played)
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
        return understand(self._file, self._file_rules) if self._file else None

    def rules_in_play(self) -> dict[str, Any]:
        matters = self._file and any(map(SHOWN.fullmatch, self._file.columns))
        return self.model_dump(exclude=None if matters else {"show_columns"})

    def paid_for_missing(self, block_type: str, context: str = "") -> float:
        """Never more than the worst choice, or waiting would be the best play among losses.

        A trial of no context may offer the arms of any.
        """
        contexts = self._problems.get(block_type) or {"": self._rules[""]}
        paid, worst_mean = float(self.timeout_reward), self._worst_scheduled.get(block_type, inf)
        for rules in [contexts[context]] if context in contexts else contexts.values():
            if rules.rewards == "binary":
                paid = min(paid, rules.lose, *rules.amounts)
            elif not self.schedule:
                worst_mean = min(worst_mean, *rules.means)
        return paid if paid <= worst_mean + 1e-9 else floor(worst_mean)

    def flaws(self) -> Iterator[str]:
        yield from super().flaws()
        for key in ("probabilities", "means") if self.block_types and not self.schedule else ():
            is_given = getattr(self, key) != Block.model_fields[key].default
            if is_given and all(getattr(each, key) != getattr(self, key) for each in self.types.values()):
                yield f"gives {key} that no block uses, as each block type has its own; change those"
        if self._file:
            yield from dict.fromkeys(misreadings(self._file, self._file_rules))

    def _read_schedule(self, info: ValidationInfo) -> None:
        if self.block_order != "fixed":
            raise ValueError(
                "has a schedule file, which decides the order; remove block_order, "
                "and put a schedule for each order in the file"
            )
        types = {name: self._rules[name] for name in self.block_types}
        sheet = sheet_named(self.schedule, info)
        self._file = read_schedule_file(sheet, self._rules[""], types, self.show_columns)
        self._schedules = self._file.schedules
        # The texts and the analysis quote these two.
        vars(self).update(
            blocks=max(map(len, self._schedules.values())), trials=max(map(len, self._file_blocks))
        )
        worst = defaultdict(list)
        for trial in chain(*self._file_blocks):
            means = net(trial, "means")
            worst[trial["block_type"]].append(min(means[arm - 1] for arm in trial["offered"]))
        self._worst_scheduled = {name: fmean(means) for name, means in worst.items()}

    # Its size.

    @property
    def types(self) -> dict[str, Block]:
        rules = self._rules or _block_rules(dict(self), {"": {}} | self.block_types)
        return {name: rules[name] for name in self.block_types or [""]}

    @property
    def problems(self) -> dict[str, dict[str, Block]]:
        return self._problems

    @property
    def played(self) -> list[Block]:
        """The rules of each context of each block type."""
        return [rules for contexts in self._problems.values() for rules in contexts.values()]

    @property
    def is_cued(self) -> bool:
        """Whether the arms are responses, and the picture is what they answer."""
        return self.go_no_go or any(each.set_size for each in self.types.values())

    def labelled(self, blocks: list[list[Draws]]) -> list[list[Draws]]:
        """A run's blocks in their order, with what that order and the kind of task add to each trial."""
        shared, labelled = {"cued": True, "placed": True} if self.is_cued else {}, []
        for number, block in enumerate(blocks):
            rules = self._rules.get(block[0]["block_type"], self._rules[""])
            of_block = shared | ({"carries_on": True} if number and rules.carry_on else {})
            cue = {"cue_shown": rules.cue} if self.schedule and rules.cue else {}
            labelled.append([cue | trial | of_block for trial in block] if of_block or cue else block)
        return labelled

    @property
    def _file_blocks(self) -> list[list[Draws]]:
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
            return len(self._file_blocks[0][0]["means"])
        together = max if self.is_cued else sum
        return max(
            together([len(each.levels) for each in contexts.values()]) for contexts in self._problems.values()
        )

    @property
    def most_on_offer(self) -> int:
        offers = (offer for each in self.played for offer in each.offers())
        return max(self._file.offer_sizes if self._file else map(len, offers))

    @property
    def n_places(self) -> int:
        return 1 if self.go_no_go else self.most_on_offer

    @property
    def trials_per_block(self) -> int:
        return (
            self.trials
            if self.schedule
            else max(each.trials + each.test_trials for each in self.types.values())
        )

    @property
    def n_trials(self) -> int:
        if self.schedule:
            return max((sum(map(len, blocks)) for blocks in self._schedules.values()), default=0)
        return (
            self.blocks
            // len(self.types)
            * sum(each.trials + each.test_trials for each in self.types.values())
        )


def _block_rules(settings: Mapping[str, Any], types: Mapping[str, dict[str, Any]]) -> dict[str, Block]:
    shared = {name: settings[name] for name in Block.model_fields if name in settings}
    return BLOCKS.validate_python({name: shared | changes for name, changes in types.items()})
