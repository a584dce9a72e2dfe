"""SQL tables, engine settings, migration and backup."""

# Importing each module of tables completes the metadata that migrations and backups walk.
from . import accounts, jobs, ledger, people, runs, studies

__all__ = ["accounts", "assets", "jobs", "ledger", "people", "runs", "studies"]
