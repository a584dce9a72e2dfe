"""The general bandit: pick one of the pictures on offer."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from ..record import NOTHING, Action, Cells, Column, Offer
from ..task import EXAMPLE_SEED, PRACTICE_BLOCK, BlockState, Draws, Payout, ScheduledTrial
from . import criteria, dealing
from .columns import NO_GO, own_cells, own_columns
from .contexts import carried_on, told_apart
from .dealing import place_on_screen, scrambled, with_rewards
from .layout import Layout
from .pictures import games, with_letters, with_pictures
from .places import in_their_places
from .row import Row
from .schedule_file import most_in_a_block

FLAGS = {
    **{
        f"any_{use}": use
        for use in ("reversal", "drift", "forced", "full_feedback", "unseen", "loss", "turns")
    },
    "any_amounts": "amounts",
    "any_early_end": "early_end",
    "picks_pictures": "pictures",
    "no_change": "steady",
}
"""Each flag that `only_if` can name, with the feature of the rows that sets it."""
OF_SOME_BLOCKS = ("reverse_every", "reverse_probability", "drift_sd")
TOLD_AS_THEY_ARE = ("rounds", "round", "game", "starts_test", "carries_on", "pictures_again", "cued")


class Bandit(Layout):
    """Pick one of the arms on offer, and be paid its draw, whether or not it is shown.

    A trial's draws are a `Row`, as it is stored.
    """

    default_preset: ClassVar[str] = "reversal"
    own_columns: ClassVar[tuple[str, ...]] = ("picture", "schedule")
    varies_by_run: ClassVar[bool] = True

    # Dealing.

    @property
    def versions(self) -> list[str]:
        if self.block_order == "counterbalanced":
            return [" ".join(order) for order in self.type_orders()]
        return list(self._schedules) or [""]

    def deal(self, rng: Generator, version: int = 0) -> list[ScheduledTrial]:
        blocks = (self._blocks_from_file if self.schedule else self._blocks_from_settings)(rng, version)
        practice = self._practice(self.practice_trials, rng) if self.practice_trials else []
        blocks = [block for game in [[practice], *games(blocks)] for block in told_apart(game)]
        return self.for_one_run(self.with_timeline(_scheduled(blocks), rng), rng)

    def for_one_run(self, dealt: list[ScheduledTrial], rng: Generator) -> list[ScheduledTrial]:
        """Return the schedule with one run's own pictures and, if blocks are shuffled, its own order."""
        rows = {
            block: [Row(**trial.draws) for trial in own]
            for block, own in groupby(dealt, lambda trial: trial.block)
        }
        practice, blocks = with_letters(rows.pop(PRACTICE_BLOCK, [])), list(rows.values())
        if blocks[0][0].movable:
            blocks = [blocks[index] for index in rng.permutation(len(blocks))]
            carry_on = self.rules_of(blocks[0][0].block_type).carry_on
            blocks = [
                [row._replace(carries_on=carry_on and number > 0) for row in block]
                for number, block in enumerate(blocks)
            ]
        blocks = with_pictures(blocks, self._picture_names, rng)
        return _scheduled(in_their_places(practice, blocks, self.show_horizon))

    def deal_block(self, rng: Generator) -> list[Draws]:
        return [row.stored() for row in self.rows_from(self._rules[""], rng)]

    def _practice(self, trials: int, rng: Generator) -> list[Row]:
        """Draw practice rows that look like the start of the first block, but have other rewards."""
        if self.schedule:
            first, alike = self._examples[0], next(iter(self._schedules.values()))
            return self._with_rewards(scrambled([(first * trials)[:trials]], alike, rng)[0], rng)
        rules = next(iter(self.types.values()))
        shortened = {
            "trials": trials,
            "forced_trials": min(rules.forced_trials, trials // 2),
            "test_trials": 0,
        }
        return self.rows_from(rules.model_copy(update=shortened), rng)

    def _blocks_from_settings(self, rng: Generator, version: int) -> list[list[Row]]:
        # All are made before they are put in order, so that yoked runs get the same blocks in any order.
        turns = range(self.blocks // len(self.types))
        made = {name: [self.rows_from(rules, rng, name) for _ in turns] for name, rules in self.types.items()}
        blocks = [made[name][turn] for turn in turns for name in self.type_orders()[version]]
        if self.block_order == "shuffled":
            blocks = [blocks[index] for index in rng.permutation(len(blocks))]
        blocks = self.labelled(blocks)
        for place in (place for place, block in enumerate(blocks) if block[0].carries_on):
            blocks[place] = carried_on(blocks[place], blocks[place - 1])
        return blocks

    def _blocks_from_file(self, rng: Generator, version: int) -> list[list[Row]]:
        return self.labelled(
            [self._with_rewards(block, rng) for block in self._schedules[self.versions[version]]]
        )

    def _with_rewards(self, block: list[Row], rng: Generator) -> list[Row]:
        rows = with_rewards(block, self.rules_of(block[0].block_type), rng)
        if self.is_cued:
            rows = [row._replace(placed=True) for row in rows]
        return place_on_screen(rows, self.shuffle_positions, rng)

    def for_preview(self) -> Self:
        task = super().for_preview()
        rng = np.random.default_rng()
        task._schedules = {name: scrambled(blocks, blocks, rng) for name, blocks in self._schedules.items()}
        return task

    # Playing.

    @property
    def follows_choices(self) -> bool:
        return bool(self._uses & {"criterion", "deck", "early_end"})

    @property
    def withheld(self) -> Action:
        return [NO_GO] if self.go_no_go else None

    def carries_on(self, draws: Draws) -> bool:
        return Row(**draws).carries_on

    def current(self, draws: Draws, state: BlockState) -> Draws:
        if (row := Row(**draws)).deck:
            return draws | dealing.top_cards(row, state, self._schedules[row.schedule][row.deck - 1])
        return draws | criteria.after_reversals(row, state)

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        row = Row(**draws)
        display = {
            **{name: getattr(row, name) for name in TOLD_AS_THEY_ARE},
            "amounts": row.amounts and [row.amounts[arm - 1] for arm in row.offered],
            "labels": row.labels and [row.labels[arm - 1] for arm in row.offered],
            "cue": row.cue_shown,
            "history": self.history and not row.cued and [state.get(picture, []) for picture in row.pictures],
            "introduction": row.introduces and self._introduction_name(row.block_type),
        }
        variables, context = row.variables, row.context
        if row.amounts:
            variables = {**variables, "amount": row.amounts}
        if row.learned_together:
            variables, context = {**variables, "context": context}, ""
        if context:  # the browser gets a number in place of a name that may tell too much
            display["context"] = row.cue or "1"
        return Offer(
            len(row.means),
            offered=row.offered,
            forced_arm=row.forced_arm,
            context=context,
            phase=row.phase,
            display={"pictures": row.pictures} | {name: value for name, value in display.items() if value},
            variables=variables,
        )

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        row, (chosen,), shown = Row(**draws), action, self.shown(draws, action)
        state = dealing.after_drawing(row, criteria.counted(row, state, chosen), chosen)
        for arm, picture in zip(row.offered, row.pictures, strict=False):
            if self.history and arm in shown and not row.cued:
                state = state | {picture: [*state.get(picture, []), shown[arm]][-self.history :]}
        reward, mean = row.rewards[chosen - 1], row.means[chosen - 1]
        paid = Payout(reward, mean, state) if shown else Payout(None, mean, state, unseen=reward)
        return criteria.judged(row, action, paid)

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        paid = self.paid_for_missing(row := Row(**draws))
        return criteria.judged(row, None, Payout(None if row.feedback == "none" else paid, paid, state))

    def shown(self, draws: Draws, action: Action) -> Mapping[int, float]:
        if not action or (row := Row(**draws)).feedback == "none":
            return NOTHING
        return {arm: row.rewards[arm - 1] for arm in (row.offered if row.feedback == "all" else action)}

    def loss(self, draws: Draws, action: Action) -> float | None:
        row = Row(**draws)
        return row.losses[action[0] - 1] if action and row.losses and row.feedback != "none" else None

    def block_type(self, draws: Draws) -> str:
        return Row(**draws).block_type

    def starting_value(self, block_type: str) -> float | None:
        return self.rules_of(block_type).q0

    # What it tells the texts, the script, the bots and the trial table.

    def numbers(self) -> dict[str, float]:
        """Return the numbers that texts can quote, and the flags that `only_if` can name."""
        played = {
            name: 0 if self.schedule else max(getattr(rules, name) for rules in self.played)
            for name in OF_SOME_BLOCKS
        }
        flags = {flag: use in self._uses for flag, use in FLAGS.items()}
        flags["can_be_missed"] = bool(self.time_limit_s) and not self.go_no_go
        return super().numbers() | played | flags | self._counts

    @cached_property
    def _counts(self) -> dict[str, int]:
        """Return the counts that instructions quote, such as of games. A block that carries on is no new
        game.
        """
        if self.schedule:
            runs = [self.labelled(blocks) for blocks in self._schedules.values()]
        else:
            example = {block[0].block_type: block[:1] for block in self._examples}
            orders = (order * (self.blocks // len(order)) for order in self.type_orders())
            runs = [self.labelled([example[name] for name in order]) for order in orders]
        counts, lengths = {len(games(run)) for run in runs}, {sum(map(len, run)) for run in runs}
        return most_in_a_block(self._examples) | {
            "blocks": max(counts),
            "fresh_games": max(counts),
            "games_vary": len(counts) > 1,
            "rounds_vary": len(lengths) > 1 or "early_end" in self._uses,
        }

    def passages(self) -> dict[str, str]:
        named = {self._introduction_name(name): rules.introduction for name, rules in self._rules.items()}
        return {name: text for name, text in named.items() if name}

    def _introduction_name(self, block_type: str) -> str:
        """Return the name under which the browser gets a block type's introduction, or "" if it has none.

        The name holds a number, as the browser must not learn the type's name.
        """
        name = block_type if block_type in self._rules else ""
        return f"introduction_{list(self._rules).index(name)}" if self._rules[name].introduction else ""

    def example(self) -> Offer:
        return self._offer_of(with_letters(self._practice(1, np.random.default_rng(EXAMPLE_SEED))))

    def previewed(self) -> Offer:
        rng = np.random.default_rng(EXAMPLE_SEED)
        return self._offer_of(*with_pictures([self._practice(1, rng)], self._picture_names, rng))

    def _offer_of(self, rows: list[Row]) -> Offer:
        return self.offer(rows[0]._replace(rounds=self.trials).stored(), {})

    def pictured(self, reward: float) -> float | None:
        """Return the reward that the task really pays which is nearest to this one."""
        rows = (Row(**trial.draws) for trial in self.deal(np.random.default_rng(EXAMPLE_SEED)))
        paid = {row.rewards[arm - 1] for row in rows if row.feedback != "none" for arm in row.offered}
        return min(paid, key=lambda amount: abs(amount - reward), default=None)

    def for_script(self) -> dict[str, Any]:
        return super().for_script() | {
            "blocks": self._counts["blocks"],
            "rest_every": self.rest_every,
            "pictures": {picture.file: picture.alt for picture in (*self.pictures, *self.cue_pictures)},
            "show_horizon": self.show_horizon,
            "any_cue": "cue" in self._uses,
        }

    def for_bots(self) -> dict[str, Any]:
        """Return the settings for bots. A schedule file stays on the server, so they get similar rewards
        instead.
        """
        if not self.schedule:
            return super().for_bots()
        rows = [Row(**trial.draws) for trial in self.deal(np.random.default_rng(0))]
        rewards = [row.rewards[arm - 1] for row in rows for arm in row.offered]
        types = {name: {"q0": self.starting_value(name)} for name in self.block_types}
        alike = {
            "rewards": "normal",
            "means": [float(np.mean(rewards))] * 2,
            "reward_sd": float(np.std(rewards)),
        }
        if amounts := [round(amount) for row in rows for amount in row.amounts]:
            alike = {"amounts": [min(amounts), max(amounts)]}
        elif len(set(rewards)) == 2:
            alike = {"win": max(rewards), "lose": min(rewards)}
        kept = self.model_dump(include={"kind", "time_limit_s", "q0", "go_no_go", "ratings"})
        return kept | alike | {"block_types": types}

    def columns(self) -> list[Column]:
        variables = self._file.further.exported() if self._file else []
        return [*super().columns(), *own_columns(self._uses, self.n_arms, self.most_on_offer), *variables]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        cells = own_cells(Row(**draws)) | {"loss": self.loss(draws, action)}
        return cells | {"go": int(action[0] != NO_GO)} if self.go_no_go and action else cells


def _scheduled(blocks: list[list[Row]]) -> list[ScheduledTrial]:
    """Turn the blocks' rows into a run's schedule. The first block is the practice."""
    return [
        ScheduledTrial(block, trial, row.stored())
        for block, rows in enumerate(blocks, PRACTICE_BLOCK)
        for trial, row in enumerate(rows, 1)
    ]


TASK = Bandit
