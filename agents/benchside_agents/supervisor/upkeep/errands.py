"""Work that belongs to no thread, and needs what only a worker has: the agents, or the LangSmith key."""

import logging
import time

from benchside.model import tracing
from benchside.platform.protocol.catalogue import AgentOffers, Offered
from benchside.platform.store import catalogues, feedback
from benchside_agents.supervisor import capabilities
from benchside_agents.supervisor.turn import Desk

logger = logging.getLogger(__name__)
_SENDING_SECONDS = 20


def run(desk: Desk, wake_up: str) -> bool:
    """False if the wake-up is a thread's."""
    if wake_up.startswith(catalogues.WAKE_UP):
        if user := catalogues.asker(desk.platform.db, wake_up):
            _store_offers(desk, user)
    elif wake_up == feedback.WAKE_UP:
        _send_feedback(desk)
    else:
        return False
    return True


def _store_offers(desk: Desk, user: str) -> None:
    sources = list(catalogues.connected(desk.platform.db, user))
    agents = [
        AgentOffers(
            name=entry.agent.name,
            description=entry.agent.description,
            trouble=entry.trouble,
            offers=[Offered(name=o.name, description=o.description, questions=list(o.examples)) for o in entry.offers],
        )
        for entry in capabilities.gather(desk.roster, lambda agent: desk.roster.context(agent, user))
    ]
    catalogues.store(desk.platform.db, user, sources, agents)


def _send_feedback(desk: Desk) -> None:
    db, deadline = desk.platform.db, time.monotonic() + _SENDING_SECONDS
    while time.monotonic() < deadline and (unsent := feedback.claim(db)):
        score = None if unsent.rating is None else int(unsent.rating == "good")
        try:
            tracing.rate(
                desk.platform.settings, unsent.trace, score, unsent.comment, hide_content=desk.config.private_rows
            )
        except Exception as error:
            logger.warning("LangSmith did not take a rating (%s). It will be sent again.", type(error).__name__)
        else:
            feedback.mark_sent(db, unsent)
