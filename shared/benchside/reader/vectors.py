"""Embeds each paraphrase once, and remembers it in this process and in Postgres."""

import hashlib
import threading
from array import array
from collections import OrderedDict
from collections.abc import Sequence

from benchside.platform.services import Platform

_REMEMBERED = 5000


class Vectors:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._known: OrderedDict[str, Sequence[float]] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, asked: Sequence[str], paraphrases: Sequence[str]) -> dict[str, Sequence[float]]:
        """What users asked is not kept, so that deleting a thread leaves nothing of it."""
        with self._lock:
            found = {text: self._known[text] for text in {*asked, *paraphrases} if text in self._known}
        keys = {self._key(text): text for text in paraphrases if text not in found}
        db = self._platform.db
        for row in db.all("SELECT * FROM embeddings WHERE key = ANY(%s)", [list(keys)]) if keys else []:
            found[keys[row["key"]]] = row["vector"]
        if missing := sorted({*asked, *paraphrases} - found.keys()):
            found.update(zip(missing, self._platform.embedder.embed(missing), strict=True))
        if new := [(key, list(found[text])) for key, text in sorted(keys.items()) if text in missing]:
            with db.transaction() as tx, tx.cursor() as cursor:
                cursor.executemany("INSERT INTO embeddings VALUES (%s, %s) ON CONFLICT DO NOTHING", new)
        with self._lock:
            self._known.update((text, array("f", found[text])) for text in keys.values())
            while len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return found

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._platform.settings.embedding_model}\n{text}".encode()).digest()
