"""The analysis of a trial table: fits, comparisons, statistics and figures."""
