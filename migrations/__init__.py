"""Alembic's scripts. `polyarm.store.migration` runs them whenever the database is opened."""
