"""The participant's page, and the requests that its script makes."""

from .routes import blueprint

__all__ = ["blueprint"]
