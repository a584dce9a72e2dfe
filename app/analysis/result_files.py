"""Writing the files of a result."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from ..tables.spreadsheets import FORMULA, defused


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Encode a table as CSV, in full precision, with an apostrophe before formula-like text."""
    texts = table.select_dtypes(["object", "str"]).astype(object).replace(FORMULA, "'", regex=True)
    numbers = table.select_dtypes(float)
    whole = numbers.loc[:, ((numbers % 1 == 0) & (numbers.abs() < 1e15) | numbers.isna()).all()]
    written = table.assign(**texts, **whole.astype("Int64"))
    text = written.to_csv(
        index=False, header=[defused(str(heading)) for heading in table], lineterminator="\n"
    )
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel reads UTF-8 only after that mark


def save_files(folder: str | PathLike[str], files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)
