"""A bot's requests. Like a browser's, each is repeated until it is answered."""

import asyncio
import random
import secrets
import time
from typing import Any

from aiohttp import ClientError, ClientSession

from ..errors import PolyarmError

GIVE_UP_AFTER_S = 120
LONGEST_WAIT_S = 4


class Connection:
    def __init__(self, session: ClientSession, root: str) -> None:
        self._session, self._root = session, root
        self._headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}
        self.repeats = 0

    async def request(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        started, wait = time.monotonic(), 0.25
        while (reply := await self._try_once(path, body)) is None:
            if time.monotonic() - started > GIVE_UP_AFTER_S:
                raise PolyarmError(
                    f"{self._root} has not answered for {GIVE_UP_AFTER_S} s, so the bots gave up."
                )
            self.repeats += 1
            await asyncio.sleep(wait * random.uniform(0.5, 1))
            wait = min(2 * wait, LONGEST_WAIT_S)
        if "error" in reply:
            raise PolyarmError(f"The server refused a bot: {reply['message']}")
        return reply

    async def _try_once(self, path: str, body: dict[str, Any] | None) -> dict[str, Any] | None:
        method, url = "GET" if body is None else "POST", self._root + path
        try:
            async with self._session.request(
                method, url, json=body, headers=self._headers, allow_redirects=False
            ) as response:
                return None if response.status >= 500 or response.status == 429 else await response.json()
        except (ClientError, TimeoutError):
            return None
