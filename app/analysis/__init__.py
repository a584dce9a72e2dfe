"""A trial table in; fits, comparisons, statistics and figures out."""
