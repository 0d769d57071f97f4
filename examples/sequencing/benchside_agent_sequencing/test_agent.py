"""Whole conversations with the agent, against the stand-in service."""

from collections.abc import Callable, Iterator

import pytest

from benchside.testing import Chat, check_contract

from .agent import agent
from .service import SequencingCore

KEY = "a key for tests, of at least 32 bytes"
Start = Callable[..., Chat]


@pytest.fixture
def core() -> Iterator[SequencingCore]:
    with SequencingCore(KEY) as service:
        service.stock("ada", 23)
        service.stock("ben", 2)
        yield service


@pytest.fixture
def chat_as(start_chat: Start, core: SequencingCore) -> Start:
    return lambda user, key=KEY: start_chat(agent, user=user, settings={"url": core.url}, secrets={"signing_key": key})


def test_it_keeps_the_contract(chat_as: Start, core: SequencingCore) -> None:
    check_contract(chat_as("ada"), agent)
    assert not core.orders


def test_each_user_gets_every_page_of_their_own_libraries(chat_as: Start) -> None:
    assert len(chat_as("ada").say("List my sequencing libraries").rows) == 23
    assert len(chat_as("ada").say("Which sequencing libraries are degraded?").rows) == 4
    assert [row["id"] for row in chat_as("ben").say("List my sequencing libraries").rows] == ["LIB-24", "LIB-25"]


def test_the_services_own_access_rules_apply(chat_as: Start) -> None:
    assert "You have no LIB-1" in chat_as("ben").say("Sequence LIB-1 to 30 million reads").text
    assert "401 Unauthorized" in chat_as("ada", key="x" * 32).say("List my sequencing libraries").text


def test_a_quote_is_waited_for(chat_as: Start) -> None:
    assert "cost $160" in chat_as("ada").say("Quote 10 million reads for LIB-3").text


def test_a_degraded_library_is_refused_before_approval(chat_as: Start) -> None:
    assert "it is degraded" in chat_as("ada").say("Sequence LIB-5 to 30 million reads").text


def test_an_order_is_approved_placed_once_and_collected_by_a_later_worker(chat_as: Start, core: SequencingCore) -> None:
    chat = chat_as("ada")
    assert "Price: $280" in chat.say("Sequence LIB-2 to 40 million reads").text
    assert not core.orders
    chat.say("yes")
    chat.say("yes")
    assert [order["owner"] for order in core.orders.values()] == ["ada"]

    chat.restart()
    core.finish("O-1", notify=False)
    assert chat.wait().rows == [{"lane": lane, "reads": 10_000_000} for lane in (1, 2, 3, 4)]


def test_a_failed_order_gives_the_services_reason(chat_as: Start, core: SequencingCore) -> None:
    chat = chat_as("ada")
    chat.say("Sequence LIB-2 to 40 million reads")
    chat.say("yes")
    core.finish("O-1", "EXECUTOR_ERROR", "The flow cell leaked.", notify=False)
    assert "The flow cell leaked." in chat.wait().text


def test_without_its_setting_it_says_which(start_chat: Start) -> None:
    reply = start_chat(agent, secrets={"signing_key": KEY}).say("List my sequencing libraries")
    assert "agents.sequencing.settings.url" in reply.text
