"""Postgres, at the address that a secret holds."""

import threading
from typing import Any

from benchside.platform.store.database import Database
from benchside_functions.aws import secrets


class SecretDatabase(Database):
    """Opens on first use, so that the authorizer needs neither a connection nor the right to read the secret."""

    def __init__(self, secret: str, size: int) -> None:
        self._secret, self._size = secret, size
        self._opening = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        if name not in ("url", "pool"):
            raise AttributeError(name)
        with self._opening:
            if "pool" not in vars(self):
                super().__init__(secrets.database_url(self._secret), self._size)
        return vars(self)[name]
