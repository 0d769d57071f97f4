"""Whole conversations, on a real Postgres. The `start_chat` fixture comes with Benchside."""

from collections.abc import Callable

import pytest

from benchside.testing import Chat, check_contract

from .agent import agent


@pytest.fixture
def chat(start_chat: Callable[..., Chat]) -> Chat:
    return start_chat(agent)


def test_it_keeps_the_contract(chat: Chat) -> None:
    check_contract(chat, agent)


def test_an_item_is_found_by_its_id(chat: Chat) -> None:
    [table] = chat.say(f"Look up R-103 in {agent.name}").artifacts
    assert table.rows == [["R-103", "Taq polymerase", "Freezer A", "250 units"]]


def test_an_unknown_id_is_said_to_be_unknown(chat: Chat) -> None:
    assert "No item has the id R-999" in chat.say(f"Look up R-999 in {agent.name}").text


def test_a_search_ignores_case(chat: Chat) -> None:
    [table] = chat.say(f"Search {agent.name} for BUFFER").artifacts
    assert [row[0] for row in table.rows] == ["R-101", "R-102"]
