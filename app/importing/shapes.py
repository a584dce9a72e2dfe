"""Refusing files that hold no table with a row for each trial, and saying how to make one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from ..errors import PolyarmError
from ..tables.trial_table import is_ours
from .numerals import readings


def check_shape(header: Sequence[str], name: str) -> None:
    """Refuse a table whose first row is numbers, or that has a column for each trial."""
    named = [heading for heading in header if heading]
    numbers = [max(found.values()) for found in map(readings, named) if found]
    is_counted = len(numbers) > 5 and all(later == number + 1 for number, later in pairwise(numbers))
    if len(numbers) > 25 and len(numbers) == len(named) - 1 and not (readings(named[0]) or is_counted):
        raise PolyarmError(
            f"{name} seems to lie on its side, with a column for each trial ({', '.join(named[:5])[:60]}, "
            "…). Give it a header and a row for each trial. In Excel, use Paste Special and Transpose."
        )
    if len(numbers) >= len(named) / 2 and not is_counted:
        raise PolyarmError(
            f"{name} has no header: its first row holds numbers ({', '.join(named[:5])[:60]}). Add a first "
            "row that names the columns, such as participant,trial,choice,reward."
        )
    if len(named) == 1:
        raise PolyarmError(
            f"{name} seems to be no table, as no separator divides its lines ({named[0][:60]}). Polyarm "
            "needs a header and a row for each trial, with commas, semicolons or tabs between the cells."
        )
    stems = Counter(re.sub(r"\d+", "1", heading) for heading in named if re.search(r"\d", heading))
    repeated = [
        count
        for stem, count in stems.items()
        if count > (2 if stem.endswith("1") else 9)
        and not (is_ours(stem) or stem.endswith((".started", ".stopped")))
    ]
    if sum(repeated) > len(named) / 2:
        raise PolyarmError(
            f"{name} seems to have one row for each participant and a column for each trial "
            f"({', '.join(named[-3:])[:60]}). Reshape it to a row for each trial, as pivot_longer does in R."
        )


E_PRIME_LOG = "*** Header Start ***"
IN_E_PRIME = "Merge the sessions' .edat files in E-Merge, and export them as text from E-DataAid"
KINDS = {
    ".mat": ("a MATLAB file", "In MATLAB, put the trials in a table, and save that with writetable"),
    ".rdata .rda .rds": ("a file of R", "In R, load it, and save the trials with write.csv"),
    ".sav .zsav": ("an SPSS file", "In SPSS, choose File, Export, CSV Data"),
    ".dta": ("a Stata file", "In Stata, save it with export delimited"),
    ".parquet": ("a Parquet file", "In Python, save it with pandas.read_parquet(...).to_csv(...)"),
    ".pkl .pickle .npy .npz": ("a file of Python", "Load it there, and save the trials with pandas' to_csv"),
    ".psydat": ("PsychoPy's own record", "Use the .csv file that PsychoPy saved beside it"),
    ".edat .edat2 .edat3 .emrg2 .emrg3": ("a file of E-Prime", IN_E_PRIME),
}
BY_ENDING = {ending: kind for endings, kind in KINDS.items() for ending in endings.split()}


def check_is_no_foreign_file(name: str, opening: str = "") -> None:
    """Refuse a file of another program by its ending, or an E-Prime log by its first lines."""
    by_ending = BY_ENDING.get(PurePosixPath(name).suffix.lower())
    if found := ("an E-Prime log", IN_E_PRIME) if E_PRIME_LOG in opening else by_ending:
        kind, cure = found
        raise PolyarmError(f"{name} is {kind}, and Polyarm needs a table with a row for each trial. {cure}.")
