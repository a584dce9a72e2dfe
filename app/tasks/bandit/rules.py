"""The general bandit: pick one of the pictures on offer."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from ..record import NOTHING, TEST, Action, Cells, Column, Offer
from ..task import EXAMPLE_SEED, PRACTICE_BLOCK, BlockState, Draws, Payout, ScheduledTrial
from . import criterion
from .blocks import Block
from .columns import NO_GO, own_cells, own_columns
from .contexts import carried_on, interleaved, renumbered, tell_apart
from .dealing import latin_square, place_on_screen, scrambled, with_rewards
from .layout import Layout
from .pictures import stretches, with_pictures

FLAGS = {
    **{
        f"any_{use}": use
        for use in ("reversal", "drift", "forced", "full_feedback", "unseen", "loss", "turns")
    },
    "any_amounts": "amounts",
    "picks_pictures": "pictures",
    "no_change": "steady",
}
"""What `only_if` can ask, and the use by which blocks and schedule files say so."""
OF_SOME_BLOCKS = ("test_trials", "forced_trials", "reverse_every", "reverse_probability", "drift_sd")
PASSED_ON = ("starts_test", "carries_on", "pictures_again")
"""What a trial's draws tell the script as it is."""


class Bandit(Layout):
    """Pick one of the arms on offer, and be paid its draw, whether or not it is shown.

    A trial's draws hold the arms' `means` and `rewards`, those `offered` in their order on the screen,
    their `pictures`, the `feedback`, and whichever of the record's labels apply. A `cued` trial's arms are
    responses to its one picture. `cue_shown` is on the screen, and `cue` only numbers the context.
    """

    default_preset: ClassVar[str] = "reversal"
    own_columns: ClassVar[tuple[str, ...]] = ("picture", "schedule")
    varies_by_run: ClassVar[bool] = True

    # Dealing.

    @property
    def versions(self) -> list[str]:
        if self.block_order == "counterbalanced":
            return [" ".join(order) for order in latin_square(list(self.types))]
        return list(self._schedules) or [""]

    def deal(self, rng: Generator, version: int = 0) -> list[ScheduledTrial]:
        blocks = (
            self._blocks_from_file(rng, version)
            if self.schedule
            else self._blocks_from_settings(rng, version)
        )
        practice = self.deal_practice(rng) if self.practice_trials else []
        for stretch in [practice, *stretches(blocks)] if "context" in self._uses else ():
            tell_apart(stretch)
        dealt, type_before = [], None
        for block, trials in enumerate([practice, *blocks], PRACTICE_BLOCK):
            if trials and block != PRACTICE_BLOCK and trials[0]["block_type"] != type_before:
                type_before, trials[0]["introduces"] = trials[0]["block_type"], True
            for trial, draws in enumerate(trials, 1):
                starts_test = draws.get("phase") == TEST and (trial == 1 or "phase" not in trials[trial - 2])
                of_trial = {
                    name: value for name, value in (draws | {"starts_test": starts_test}).items() if value
                }
                of_trial.pop("numbers", None)
                of_trial |= {"round": trial} if self.show_horizon else {}
                dealt.append(ScheduledTrial(block, trial, of_trial | {"rounds": len(trials)}))
        return self.for_one_run(self.with_timeline(dealt, rng), rng)

    def for_one_run(self, dealt: list[ScheduledTrial], rng: Generator) -> list[ScheduledTrial]:
        return with_pictures(dealt, self._picture_names, rng)

    def deal_block(self, rng: Generator, rules: Block | None = None) -> list[Draws]:
        rules = rules or self._rules[""]
        contexts = self._contexts_of(rules)
        trials = rules.make_trials(rng) if "" in contexts else interleaved(rules, contexts, self.is_cued, rng)
        if not self.is_cued:
            return place_on_screen(trials, self.shuffle_positions, rng)
        added: Draws = {"cued": True, "placed": True}
        if rules.set_size:
            added["variables"] = {"set_size": rules.set_size}
        return [renumbered(each | added, [1, 2]) if self.go_no_go else each | added for each in trials]

    def deal_practice(self, rng: Generator) -> list[Draws]:
        """Like the start of a first block, with other rewards."""
        if self.schedule:
            (first,) = self.labelled(self._file_blocks[:1])
            alike = next(iter(self._schedules.values()))
            return self._with_rewards(scrambled([first[: self.practice_trials]], alike, rng)[0], rng)
        rules = next(iter(self.types.values()))
        forced = min(rules.forced_trials, self.practice_trials // 2)
        shortened = {"trials": self.practice_trials, "forced_trials": forced, "test_trials": 0}
        return self.deal_block(rng, rules.model_copy(update=shortened))

    def _blocks_from_settings(self, rng: Generator, version: int) -> list[list[Draws]]:
        # All are made before they are put in order, so that yoked runs get the same blocks in any order.
        each = self.blocks // len(self.types)
        made = {
            name: [
                [trial | {"block_type": name} for trial in self.deal_block(rng, rules)] for _ in range(each)
            ]
            for name, rules in self.types.items()
        }
        order = latin_square(list(made))[version] if self.block_order == "counterbalanced" else list(made)
        blocks = [made[name][turn] for turn in range(each) for name in order]
        if self.block_order == "shuffled":
            blocks = [blocks[index] for index in rng.permutation(len(blocks))]
        blocks = self.labelled(blocks)
        for place in (place for place, block in enumerate(blocks) if block[0].get("carries_on")):
            blocks[place] = carried_on(blocks[place], blocks[place - 1])
        return blocks

    def _blocks_from_file(self, rng: Generator, version: int) -> list[list[Draws]]:
        blocks = self.labelled(self._schedules[self.versions[version]])
        return [self._with_rewards(block, rng) for block in blocks]

    def _with_rewards(self, block: list[Draws], rng: Generator) -> list[Draws]:
        rules = self._rules.get(block[0]["block_type"], self._rules[""])
        return place_on_screen(with_rewards(block, rules, rng), self.shuffle_positions, rng)

    def for_preview(self) -> Self:
        task = super().for_preview()
        rng = np.random.default_rng()
        task._schedules = {name: scrambled(blocks, blocks, rng) for name, blocks in self._schedules.items()}
        return task

    # Playing.

    @property
    def follows_choices(self) -> bool:
        return "criterion" in self._uses

    @property
    def withheld(self) -> Action:
        return [NO_GO] if self.go_no_go else None

    def carries_on(self, draws: Draws) -> bool:
        return "carries_on" in draws

    def current(self, draws: Draws, state: BlockState) -> Draws:
        return criterion.after_reversals(draws, state)

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        display = {"pictures": draws["pictures"], "rounds": draws["rounds"]}
        display |= {key: True for key in (*PASSED_ON, "cued") if key in draws}
        for key in "amounts", "labels":
            if key in draws:
                display[key] = [draws[key][arm - 1] for arm in draws["offered"]]
        if "round" in draws:
            display["round"] = draws["round"]
        if draws.get("cue_shown"):
            display["cue"] = draws["cue_shown"]
        if self.history and "cued" not in draws:
            display["history"] = [state.get(picture, []) for picture in draws["pictures"]]
        if draws.get("introduces") and (name := self._introduction_name(draws.get("block_type", ""))):
            display["introduction"] = name
        variables, context = draws.get("variables", NOTHING), draws.get("context", "")
        if "amounts" in draws:
            variables = {**variables, "amount": draws["amounts"]}
        if "learned_together" in draws:
            variables, context = {**variables, "context": context}, ""
        if context:  # the browser gets a number in place of a name that may tell too much
            display["context"] = draws.get("cue", "1")
        return Offer(
            len(draws["means"]),
            offered=draws["offered"],
            forced_arm=draws.get("forced_arm"),
            context=context,
            phase=draws.get("phase", ""),
            display=display,
            variables=variables,
        )

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        reward, mean, shown = (
            draws["rewards"][action[0] - 1],
            draws["means"][action[0] - 1],
            self.shown(draws, action),
        )
        state = criterion.counted(draws, state, action[0])
        for arm, picture in zip(draws["offered"], draws["pictures"], strict=False):
            if self.history and arm in shown and "cued" not in draws:
                state = state | {picture: [*state.get(picture, []), shown[arm]][-self.history :]}
        return Payout(reward, mean, state) if shown else Payout(None, mean, state, unseen=reward)

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        paid = self.paid_for_missing(self.block_type(draws), draws.get("context", ""))
        return Payout(None if draws["feedback"] == "none" else paid, paid, state)

    def shown(self, draws: Draws, action: Action) -> Mapping[int, float]:
        if not action or draws["feedback"] == "none":
            return NOTHING
        return {
            arm: draws["rewards"][arm - 1]
            for arm in (draws["offered"] if draws["feedback"] == "all" else action)
        }

    def loss(self, draws: Draws, action: Action) -> float | None:
        is_shown = action and "losses" in draws and draws["feedback"] != "none"
        return draws["losses"][action[0] - 1] if action and is_shown else None

    def block_type(self, draws: Draws) -> str:
        return draws.get("block_type", "")

    def starting_value(self, block_type: str) -> float | None:
        return self._rules.get(block_type, self._rules[""]).q0

    # What it tells the texts, the script, the bots and the trial table.

    def numbers(self) -> dict[str, float]:
        """With flags for `only_if`, so that one set of instructions is true of any settings."""
        if self._file:
            played = dict.fromkeys(OF_SOME_BLOCKS, 0) | self._file.longest
        else:
            played = {name: max(getattr(each, name) for each in self.played) for name in OF_SOME_BLOCKS}
        flags = {flag: int(use in self._uses) for flag, use in FLAGS.items()}
        flags["can_be_missed"] = int(bool(self.time_limit_s) and not self.go_no_go)
        fresh = {"fresh_games": 1 if "carry_on" in self._uses else self.blocks}
        return super().numbers() | played | flags | fresh

    def passages(self) -> dict[str, str]:
        named = {self._introduction_name(name): rules.introduction for name, rules in self._rules.items()}
        return {name: text for name, text in named.items() if name}

    def _introduction_name(self, block_type: str) -> str:
        """By number, as the browser must not learn a type's name."""
        name = block_type if block_type in self._rules else ""
        return f"introduction_{list(self._rules).index(name)}" if self._rules[name].introduction else ""

    def example(self) -> Offer:
        return self._example_in(PRACTICE_BLOCK)

    def previewed(self) -> Offer:
        return self._example_in(block=1)

    def _example_in(self, block: int) -> Offer:
        rng = np.random.default_rng(EXAMPLE_SEED)
        draws = self.model_copy(update={"practice_trials": 1}).deal_practice(rng)[0] | {"rounds": self.trials}
        return self.offer(self.for_one_run([ScheduledTrial(block, 1, draws)], rng)[0].draws, {})

    def for_script(self) -> dict[str, Any]:
        return super().for_script() | {
            "rest_every": self.rest_every,
            "pictures": {picture.file: picture.alt for picture in (*self.pictures, *self.cue_pictures)},
            "show_horizon": self.show_horizon,
            "any_cue": "cue" in self._uses,
        }

    def for_bots(self) -> dict[str, Any]:
        """In place of a schedule file, which stays on the server, settings with rewards of the same size."""
        if not self.schedule:
            return super().for_bots()
        dealt = self.deal(np.random.default_rng(0))
        rewards = [each.draws["rewards"][arm - 1] for each in dealt for arm in each.draws["offered"]]
        types = {name: {"q0": self.starting_value(name)} for name in self.block_types}
        alike = {
            "rewards": "normal",
            "means": [float(np.mean(rewards))] * 2,
            "reward_sd": float(np.std(rewards)),
        }
        if amounts := [round(amount) for each in dealt for amount in each.draws.get("amounts", ())]:
            alike = {"amounts": [min(amounts), max(amounts)]}
        elif len(set(rewards)) == 2:
            alike = {"win": max(rewards), "lose": min(rewards)}
        kept = self.model_dump(include={"kind", "time_limit_s", "q0", "go_no_go"})
        return kept | alike | {"block_types": types}

    def columns(self) -> list[Column]:
        variables = self._file.further.exported() if self._file else []
        return [*super().columns(), *own_columns(self._uses, self.n_arms, self.most_on_offer), *variables]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        cells = own_cells(draws) | {"loss": self.loss(draws, action)}
        return cells | {"go": int(action[0] != NO_GO)} if self.go_no_go and action else cells


TASK = Bandit
