import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from benchside import Context
from benchside.testing import Chat
from benchside_agents.literature.agent import agent
from benchside_agents.literature.library import corpus, search, vectors
from benchside_agents.literature.library.paper import Author, Paper

SAMPLES = Path(__file__).with_name("samples")
ALL = [SAMPLES / f"papers.{ending}" for ending in ("jsonl", "ris", "bib", "xml")]


@pytest.fixture
def chat(database_url, embedder):
    with Chat(agent, database_url=database_url, embedder=embedder) as chat:
        yield chat


@pytest.fixture
def ctx(chat):
    return Context(chat.platform, chat.user)


@pytest.fixture
def filled(chat, ctx):
    imported(chat, *ALL)
    return ctx


def imported(chat, *files):
    assert "Say yes" in (said := chat.say("Import these papers", files=files).text), said
    chat.say("yes")
    return chat.wait()


def dois(ctx, found):
    known = {row["id"]: row["doi"] for row in ctx.sql("SELECT id, doi FROM literature_papers")}
    return [known[hit.paper].removeprefix("10.5555/") for hit in found.hits]


def stored(ctx):
    return ctx.sql("SELECT xmin::text, * FROM literature_papers ORDER BY id")


def kinds(ctx, *papers):
    return [outcome.kind for outcome in corpus.add(ctx, ctx.user, papers)]


def test_four_formats_become_one_graph_and_a_second_import_changes_nothing(chat, ctx):
    reply = imported(chat, *ALL)
    assert "7 records: 5 added, 2 merged into another, 0 already there and 0 skipped" in reply.text
    merged = [(row["file"], row["record"], row["note"]) for row in reply.rows if row["outcome"] == "merged"]
    assert merged[0] == ("papers.bib", 1, "Same DOI as an earlier record. Gained: keywords.")
    assert merged[1][2].startswith("Same PMID")
    assert len(ctx.sql("SELECT * FROM literature_citations(%s)", [ctx.user])) == 3
    assert len(ctx.sql("SELECT * FROM literature_authors WHERE key = 'anna muller'")) == 2
    before = stored(ctx)
    assert "0 added, 0 merged into another, 7 already there" in imported(chat, *ALL).text
    assert stored(ctx) == before


def test_a_reference_links_up_when_its_paper_arrives(chat, ctx):
    imported(chat, SAMPLES / "papers.jsonl")
    assert ctx.sql("SELECT * FROM literature_citations(%s)", [ctx.user]) == []
    imported(chat, SAMPLES / "papers.ris")
    assert len(ctx.sql("SELECT * FROM literature_citations(%s)", [ctx.user])) == 2


def test_skipped_records_are_named_and_one_with_no_title_adds_to_a_later_one(chat, tmp_path):
    records = [{"doi": "10.5555/a", "year": 2001}, {"doi": "10.5555/b"}, {"doi": "10.5555/a", "title": "A"}]
    (file := tmp_path / "odd.txt").write_text("\n".join(map(json.dumps, records)))
    rows = imported(chat, file).rows
    assert [(row["record"], row["outcome"]) for row in rows] == [(2, "skipped"), (1, "merged"), (3, "added")]
    assert rows[0]["note"] == "It has no title."


def test_a_damaged_file_imports_nothing(chat, ctx, tmp_path):
    (cut := tmp_path / "cut.xml").write_bytes((SAMPLES / "papers.xml").read_bytes()[:-30])
    reply = imported(chat, SAMPLES / "papers.ris", cut)
    assert (reply.status, stored(ctx)) == ("failed", [])
    assert "Nothing was imported" in reply.text


def test_only_a_curator_changes_the_workspaces_papers(chat):
    assert "Only a curator" in chat.say("Import these papers for the workspace", files=ALL).text


def test_a_question_is_not_taken_for_an_order_to_change_the_corpus(chat):
    chat.say("Import these papers", files=ALL[:1])
    chat.say("no")
    for question in ("What is in a1?", "Which papers are in a1?", "What is the paper 10.5555/fin.1?"):
        assert chat.say(question).cards("approval") == []


def test_what_differs_is_kept_aside(ctx):
    first, second = (Paper(title="A", doi="10.5555/a", year=year) for year in (2019, 2020))
    assert "year “2020”" in corpus.add(ctx, ctx.user, [first, second])[1].note
    [row] = stored(ctx)
    assert (row["year"], row["record"]["variants"]) == (2019, {"year": ["2020"]})


def test_a_title_merges_only_with_its_year_and_first_author_and_never_across_dois(ctx):
    def paper(name="Ann Lee", **fields):
        return Paper(title="Editorial", year=2020, authors=[Author(name=name)], **fields)

    assert kinds(ctx, paper("A. Lee"), paper(doi="10.5555/a")) == ["added", "merged"]
    assert kinds(ctx, paper("Bo Chen"), paper(doi="10.5555/b")) == ["added", "added"]
    assert stored(ctx)[0]["authors"] == "Ann Lee"


def test_a_record_with_both_ids_joins_two_papers(ctx):
    kinds(ctx, Paper(title="A", doi="10.5555/a"), Paper(title="[A, translated]", pmid="1", abstract="Kept."))
    assert kinds(ctx, Paper(title="A", doi="10.5555/a", pmid="1")) == ["merged"]
    assert [(row["pmid"], row["abstract"]) for row in stored(ctx)] == [("1", "Kept.")]


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_partial_records_is_added_once(ctx, seed):
    pick = random.Random(seed).choice
    papers = [
        Paper(
            title=f"{pick(['Paper', 'Study'])} {n}",
            doi=pick([None, f"10.5555/{n}"]),
            pmid=pick([None, str(n + 1)]),
            year=pick([None, 2000, 2001]),
            abstract=pick(["", "Cut", "Cut short", "Other"]),
            authors=[Author(name=name) for name in pick([[], ["A. Lee"], ["Ann Lee", "Bo Chen"], ["Bo Chen"]])],
        )
        for n in [*range(40)] * 5
    ]
    kinds(ctx, *papers)
    before = stored(ctx)
    assert set(kinds(ctx, *papers)) == {"unchanged"}
    assert stored(ctx) == before


def test_imports_at_once_add_a_paper_once(ctx):
    papers = [Paper(title=f"Paper {n}", doi=f"10.5555/{n}") for n in range(50)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: kinds(ctx, *papers), range(4)))
    assert len(stored(ctx)) == 50


def test_search_finds_by_meaning_by_words_and_by_year_and_admits_a_miss(filled):
    assert dois(filled, search.search(filled, "cardiac repair in fish"))[0] == "heart.4"
    assert search.search(filled, "tomato drought genes in Peru").notes == [search.LOOSE]
    assert dois(filled, search.search(filled, "blastema")) == ["fin.1"]
    first = search.search(filled, "zebrafish", limit=1)
    assert (len(first.hits), first.total, first.searched, first.notes) == (1, 2, 5, [])
    assert dois(filled, search.search(filled, "zebrafish", since=2019, until=2019)) == ["fin.1"]
    assert dois(filled, search.similar(filled, search.search(filled, "blastema").hits[0].paper)) == ["heart.4"]
    for text in ("medieval church music", "", "the", "' | !( \\ \0"):
        assert search.search(filled, text).hits == []


def test_a_rare_word_outweighs_a_common_one(ctx):
    titles = {"a": "mice liver", "b": "mice brain", "c": "mice skin", "d": "axolotl limb"}
    kinds(ctx, *(Paper(title=title, doi=f"10.5555/{key}") for key, title in titles.items()))
    assert dois(ctx, search.search(ctx, "mice axolotl", method="words")) == ["d", "a", "b", "c"]


def test_private_papers_are_hidden_and_a_shared_one_is_seen_once(filled):
    other = Context(filled._platform, "other")
    assert search.search(other, "wheat").searched == 0
    corpus.add(filled, corpus.WORKSPACE, [Paper(title="Drought tolerance of wheat", doi="10.5555/wheat.5")])
    assert [dois(each, search.search(each, "wheat")) for each in (filled, other)] == [["wheat.5"], ["wheat.5"]]


@pytest.mark.parametrize("change", [lambda vector: vector[::-1], lambda vector: [*vector, 0.0]])
def test_another_model_under_the_same_name_is_never_compared_with_the_old(filled, embedder, change):
    class Other:
        def embed(self, texts):
            return [change(vector) for vector in embedder.embed(texts)]

    ctx = Context(replace(filled._platform, embedder=Other()), filled.user)
    found = search.search(ctx, "wheat")
    assert dois(ctx, found) == ["wheat.5"]
    assert "5 of 5 papers were searched by their words alone" in found.notes[0]
    assert vectors.fill(ctx, ctx.user) == 5
    found = search.search(ctx, "heart regeneration")
    assert (dois(ctx, found)[0], found.notes) == ("heart.4", [])


def test_without_pgvector_words_are_searched_and_that_is_said(chat, filled):
    filled.sql("DROP EXTENSION vector")
    found = search.search(filled, "wheat")
    assert (dois(filled, found), found.notes) == (["wheat.5"], [vectors.NO_PGVECTOR])
    chat.say("Index the papers again")
    chat.say("yes")
    assert "Indexed 0 papers" in chat.wait().text
    assert search.search(filled, "wheat").notes == []


def test_papers_are_removed_after_approval_and_only_ones_own(chat, filled):
    corpus.add(filled, "other", [Paper(title="Theirs", doi="10.5555/wheat.5")])
    assert "Drought tolerance of wheat" in chat.say("Remove the paper 10.5555/WHEAT.5").text
    assert "Removed 1 paper." in chat.say("yes").text
    assert search.search(filled, "wheat").hits == []
    chat.say("Remove all my papers")
    assert "Removed 4 papers." in chat.say("yes").text
    assert [row["title"] for row in stored(filled)] == ["Theirs"]
