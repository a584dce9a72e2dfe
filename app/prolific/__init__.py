"""Prolific's links, files and API. Nothing here knows of tasks."""
