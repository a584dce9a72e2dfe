"""Marking each row with its place in the run, once the order of the blocks is settled."""

from .pictures import games
from .row import Row


def in_their_places(practice: list[Row], blocks: list[list[Row]], shows_round: bool) -> list[list[Row]]:
    """Return the practice and the blocks, with each row marked with its game and round for the screen."""
    numbers = [number for number, game in enumerate(games(blocks), 1) for _ in game]
    placed, type_before = [_numbered(practice, 0, False, shows_round)], None
    for number, (game, block) in enumerate(zip(numbers, blocks, strict=True), 1):
        is_new, type_before = block[0].block_type != type_before, block[0].block_type
        placed.append(_numbered(block, 0 if game == number else game, is_new, shows_round))
    return placed


def _numbered(block: list[Row], game: int, introduces: bool, shows_round: bool) -> list[Row]:
    rounds = 0 if block and block[0].goal else len(block)
    return [
        row._replace(
            game=game,
            round=trial if shows_round else 0,
            rounds=rounds,
            introduces=introduces and trial == 1,
            starts_test=bool(row.phase) and (trial == 1 or not block[trial - 2].phase),
        )
        for trial, row in enumerate(block, 1)
    ]
