"""A server's settings, read from the environment, and the private folder that it keeps."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

from .errors import PolyarmError

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
DATABASE_FILE = "polyarm.sqlite3"
SECRET_KEY_FILE = "secret-key"
WITHDRAWALS_FILE = "withdrawals.txt"


def _variable(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


@dataclass(frozen=True)
class Config:
    data: Path
    database_url: str = field(default="", repr=False)
    public_url: str = ""
    given_secret_key: str = field(default="", repr=False)
    prolific_token: str = field(default="", repr=False)
    prolific_url: str = "https://api.prolific.com"
    connections: int = 10
    """The number of connections to PostgreSQL for each process."""

    @classmethod
    def from_environment(cls) -> "Config":
        if not (connections := _variable("POLYARM_CONNECTIONS", "10")).isdecimal() or int(connections) < 1:
            raise PolyarmError(f"POLYARM_CONNECTIONS is {connections}; give a whole number, such as 10.")
        return cls(
            connections=int(connections),
            data=Path(_variable("POLYARM_DATA", "polyarm-data")).expanduser().resolve(),
            database_url=_variable("DATABASE_URL"),
            public_url=_variable("POLYARM_URL").rstrip("/"),
            given_secret_key=_variable("POLYARM_SECRET_KEY"),
            prolific_token=_variable("PROLIFIC_API_TOKEN"),
            prolific_url=_variable("PROLIFIC_API_URL", cls.prolific_url).rstrip("/"),
        )

    def environment(self) -> dict[str, str]:
        """Return the environment variables that another process needs to reach the same database."""
        return {"POLYARM_DATA": str(self.data), "DATABASE_URL": self.database_url}

    def __post_init__(self) -> None:
        url = urlsplit(self.public_url)
        if self.public_url and (url.scheme not in ("http", "https") or not url.netloc or url.query):
            raise PolyarmError(
                f"POLYARM_URL is {self.public_url}; give one such as https://lab.example.org/bandit."
            )
        if 0 < len(self.given_secret_key) < 16:
            raise PolyarmError(
                "POLYARM_SECRET_KEY is short enough to guess; give at least 16 random characters."
            )

    def file(self, name: str) -> Path:
        """Return a path in the data folder, first making sure that only its owner can open the folder."""
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.name == "posix" and self.data.stat().st_mode & 0o077:
            held = {path.name for path in self.data.iterdir()}
            if held and not held & {DATABASE_FILE, SECRET_KEY_FILE, WITHDRAWALS_FILE}:
                raise PolyarmError(
                    f"{self.data} is open to other users and holds other files; "
                    "set POLYARM_DATA to a folder of its own."
                )
            self.data.chmod(0o700)
        return self.data / name

    def secret_key(self) -> str:
        if self.given_secret_key:
            return self.given_secret_key
        path = self.file(SECRET_KEY_FILE)
        if not path.exists():
            # Linked into place whole, so that workers which start together all read the same key.
            with NamedTemporaryFile("w", dir=self.data) as draft, suppress(FileExistsError):
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.fsync(draft.fileno())
                path.hardlink_to(draft.name)
        if len(key := path.read_text("utf-8", "replace")) < 16:
            raise PolyarmError(
                f"{path} holds no key. Delete it, and a new one is made; everyone signs in again."
            )
        return key

    def address(self) -> str:
        """Return the address for links: the public one, or else the one last served from this folder."""
        served = self.data / "address"
        return self.public_url or (served.read_text() if served.exists() else DEFAULT_ADDRESS)

    def remember_address(self, address: str) -> None:
        self.file("address").write_text(address)
