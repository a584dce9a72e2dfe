"""Simulated participants, who play a whole study over HTTP as a browser does."""

from .crowd import Summary, rehearse

__all__ = ["Summary", "rehearse"]
