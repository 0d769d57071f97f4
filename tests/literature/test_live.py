"""Europe PMC and SearXNG, played by a local server."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from tests.literature import invented
from tests.sdk.service import Service, reply

from benchside import Context, Problem, Unavailable
from benchside.testing import Chat
from benchside_agents.literature.agent import agent
from benchside_agents.literature.tools import europe_pmc, web
from benchside_agents.literature.wording import Years


@pytest.fixture
def serve():
    services = []

    def start(*steps):
        services.append(service := Service(*steps))
        return service, Context(None, "tester", settings={"europe_pmc": service.url, "searxng": service.url})

    yield start
    for service in services:
        service.close()


def asked(service, name):
    return [dict(parse_qsl(urlsplit(path).query))[name] for path in service.paths]


def page(numbers, total, cursor=None):
    records = [{"id": str(n), "source": "MED", "pmid": str(n), "title": f"Paper {n}"} for n in numbers]
    return reply(
        {"hitCount": total, "resultList": {"result": records}} | ({"nextCursorMark": cursor} if cursor else {})
    )


def pages(*numbers, failed=()):
    results = [{"url": f"https://example.org/{n}", "title": f"Page {n}"} for n in numbers]
    return reply({"results": results, "unresponsive_engines": [[name, "timeout"] for name in failed]})


def test_pages_follow_the_cursor_and_wait_out_a_rate_limit(serve):
    busy = reply({}, 429, Retry_After=0)
    service, ctx = serve(page(range(100), 900, "A+b/=="), busy, page(range(100, 200), 900, "next"))
    answer = europe_pmc.search(ctx, "bile", Years(), 150)
    assert asked(service, "cursorMark") == ["*", "A+b/==", "A+b/=="]
    assert len(answer.artifacts[0].rows) == 150
    assert "900 records" in answer.text
    assert "only the best 150" in answer.text


@pytest.mark.parametrize("last", [page([3], 9), page([3], 9, "same"), page([1], 9, "other")])
def test_a_list_that_ends_early_says_so(serve, last):
    service, ctx = serve(page([1, 2], 9, "same"), last)
    assert "It sent no more" in europe_pmc.search(ctx, "bile", Years(), 20).text
    assert len(service.seen) == 2


def test_a_users_words_are_never_query_syntax(serve):
    service, ctx = serve(page([], 0))
    answer = europe_pmc.search(ctx, 'bile) OR AUTH:x* "gut flora" a"b\\', Years(2015), 20)
    assert asked(service, "query") == [
        '"bile)" AND "OR" AND "AUTH:x" AND "gut flora" AND "a b" AND PUB_YEAR:[2015 TO 3000]'
    ]
    assert "has no record" in answer.text


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (reply({"errCode": 404, "errMsg": "Invalid page size"}), "Invalid page size"),
        (reply({"version": "6.9"}), "no results and no count"),
        (page([], 5), "sent none"),
        (reply(b"<html>"), "other than JSON"),
        (reply({}, 429, Retry_After=600), "wait of 600"),
    ],
)
def test_a_fault_is_never_taken_for_nothing_found(serve, step, cause):
    with pytest.raises(Problem, match=cause):
        europe_pmc.search(serve(step)[1], "bile", Years(), 20)


def test_web_pages_are_gathered_without_repeats_or_commands(serve):
    service, ctx = serve(pages(1, 2), pages(2, 3, failed=["bing"]), pages())
    answer = web.search(ctx, "!!g :fr bile <3", 10)
    assert [row[0] for row in answer.artifacts[0].rows] == ["Page 1", "Page 2", "Page 3"]
    assert (asked(service, "pageno"), asked(service, "q")[0]) == (["1", "2", "3"], "g fr bile < 3")
    assert "did not answer: bing" in answer.text


def test_a_web_pages_text_stays_text(serve):
    results = [{"url": "javascript:alert(1)", "title": "x"}, {"url": "https://example.org/a) b", "title": "[a](b)"}]
    answer = web.search(serve(reply({"results": results}))[1], "bile", 1)
    assert answer.text.endswith(r"- [\[a\](b)](https://example.org/a%29%20b)")


def test_an_empty_web_search_is_told_from_a_failed_one(serve):
    assert "no page" in web.search(serve(pages())[1], "bile", 5).text
    with pytest.raises(Unavailable, match="bing"):
        web.search(serve(pages(failed=["bing"]))[1], "bile", 5)
    with pytest.raises(Problem, match=r"search\.formats"):
        web.search(serve(reply(b"", 403))[1], "bile", 5)


def test_both_are_off_until_enabled(postgres, embedder):
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        assert "settings.europe_pmc" in chat.say("Search Europe PMC for bile").text
        assert "settings.searxng" in chat.say("Search the web for bile").text


def test_papers_found_live_can_be_followed_in_the_corpus(serve, postgres, embedder):
    known = {"id": "1", "source": "MED", "doi": "10.5555/BILE.1", "title": "&lt;i&gt;Bile&lt;/i&gt;", "pubYear": "2012"}
    records = [known | {"authorString": "Okafor A, Müller J."}, {"id": "PPR9", "source": "PPR", "title": "New"}]
    service, _ = serve(reply({"hitCount": 2, "resultList": {"result": records}}))
    config = {"agents": {"literature": {"settings": {"europe_pmc": service.url}}}}
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder, config=config) as chat:
        invented.load(chat)
        first = chat.say("Search Europe PMC for bile").rows[0]
        assert (first["title"], first["year"], first["authors"]) == ("Bile", 2012, "Okafor A; Müller J")
        answer = chat.say("Who cites those papers?")
        assert len(answer.rows) == 3
        assert "1 paper that the corpus lacks: New" in answer.text
