"""Bringing people's own files to the trial table. Only here is anything guessed.

Start at `reading.py`, which takes a table through three stages:

1. `files.py` turns any files into one table of cells, and `headings.py` matches its columns to ours.
2. `interpreting.py` turns the cells into trials. An export needs only `written.py`.
3. `suspects.py` and `rivals.py` look for signs that the table means something else.

Any stage may raise a `Doubt`, which names the options that answer it.
"""
