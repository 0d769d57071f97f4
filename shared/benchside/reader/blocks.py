"""Finds the code in a message: a fenced block, or a typed query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent

from benchside.reader.words import Word

_FENCED = re.compile(r"(?P<fence>`{3,})(?:(?P<language>[\w+#-]*)[ \t]*\r?\n)?(?P<code>.*?)(?P=fence)", re.DOTALL)
# "Match", "create", "select" and "with" also start English sentences, so a pattern or capitals must follow.
_BARE = {
    "cypher": re.compile(
        r"(?i:(?:optional\s+)?match|create|merge)\s*(?:\w+\s*=\s*\w*)?\(\s*\w*\s*[:){]"
        r"|(?:UNWIND|WITH|CALL|LOAD CSV)\s.*\bRETURN\b|RETURN\s|CALL\s+[\w.]+\(",
        re.DOTALL,
    ),
    "sql": re.compile(
        r"SELECT\s|(?i:with\s+(?:recursive\s+)?\w+\s+as\s*\(|select\s(?=.*\sfrom\s)(?=.*(?:[*=;]|\w\(|\sin\s*\()))",
        re.DOTALL,
    ),
}
QUERIES = frozenset(_BARE)
_INTRODUCTION = re.compile(r"\s*(?:(?:run\s+)?(?:this\s+)?(?:sql|cypher|query)\s*:\s*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    language: str
    """As the fence names it, or empty."""
    code: str
    around: str
    """The rest of the message."""

    def asking(self, around: Sequence[Word]) -> frozenset[int]:
        """Which of the words around it only ask for it to be run."""
        return frozenset(i for i, word in enumerate(around) if word.folded in ("run", "this", "query", self.language))


def find(text: str) -> Block | None:
    """The message's block, if it has just one. A query needs no fence, nor the name of its language."""
    if "```" not in text:
        code = _INTRODUCTION.sub("", text, count=1).strip()
        return Block(language, code, "") if (language := _query_language(code)) else None
    match = _FENCED.search(text)
    if match is None or "```" in text[match.end() :] or not match["code"].strip():
        return None
    around = f"{text[: match.start()].strip()} {text[match.end() :].strip()}".strip()
    code = dedent(match["code"].replace("\r\n", "\n")).strip("\n")
    return Block((match["language"] or "").lower() or _query_language(code.lstrip()), code, around)


def _query_language(code: str) -> str:
    return next((language for language, pattern in _BARE.items() if pattern.match(code)), "")
