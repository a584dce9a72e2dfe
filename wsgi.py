"""The entry point for a WSGI server of your own. `polyarm serve` needs none."""

from polyarm.web import create_app

app = create_app()
