"""Bandit experiments, from a Prolific link to fitted learning models."""
