"""Reading a pilot's `fits.csv`, as Polyarm wrote it or as a spreadsheet saved it again."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ...errors import PolyarmError
from ...tables.sheets import column_key, read_sheet

MAX_BYTES = 50_000_000


def read_pilot(path: str | PathLike[str] | pd.DataFrame) -> pd.DataFrame:
    """Its cells stay text until `parameter_values` is asked for those that a learner has."""
    if isinstance(path, pd.DataFrame):
        return path
    with Path(path).open("rb") as file:
        sheet = read_sheet(file.read(MAX_BYTES + 1), str(path), ["participant", "model", "nll"], MAX_BYTES)
    header = [column_key(heading) for heading in sheet.header]
    if header.count("model") != 1:
        raise PolyarmError(f"{path} needs one column named model; give a fits.csv that `polyarm fit` wrote.")
    return pd.DataFrame.from_dict(dict(sheet.rows), orient="index", columns=header).astype(str)


def parameter_values(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Those columns as numbers, without the ones that are empty."""
    cells = rows.filter(names).astype(str).replace(["", "NA", "nan"], None).dropna(axis="columns", how="all")
    numbers = cells.replace(",", ".", regex=True).apply(pd.to_numeric, errors="coerce")
    for name, values in numbers.items():
        if values.isna().any():
            raise PolyarmError(f"The pilot's fits, row {values.isna().idxmax()}: {name} is not a number.")
    return numbers
