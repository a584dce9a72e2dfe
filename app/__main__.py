"""`python -m polyarm` is the `polyarm` command."""

from .cli import main

main(prog_name="polyarm")
