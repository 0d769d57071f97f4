"""The test kit: a whole chat in one process, and a model server that follows a script."""

from benchside.testing.chat import Chat, Reply
from benchside.testing.contract import check_contract
from benchside.testing.scripted import ScriptedModel
from benchside.testing.steps import call, output, say

__all__ = ["Chat", "Reply", "ScriptedModel", "call", "check_contract", "output", "say"]
