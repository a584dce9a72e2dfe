"""The trial table: its columns, and reading people's files."""
