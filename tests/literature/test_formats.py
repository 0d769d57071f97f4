import gzip
import io
from pathlib import Path

import pytest

from benchside import Problem
from benchside_agents.literature import formats
from benchside_agents.literature.library import names

SAMPLES = Path(__file__).with_name("samples")


def read(content):
    return list(formats.read("file", io.BytesIO(content.encode() if isinstance(content, str) else content)))


def sample(ending):
    return (SAMPLES / f"papers.{ending}").read_bytes()


def test_ris_keeps_wrapped_and_repeated_tags():
    fins, insulin = (record.paper for record in read(sample("ris")))
    assert (fins.title, fins.year, fins.doi) == ("Zebrafish regrow their fins after amputation", 2019, "10.5555/fin.1")
    assert fins.abstract == "Fins regrew in 14 days. Wnt signalling was needed."
    assert [author.name for author in fins.authors] == ["Anna Müller", "Chidi Okafor Jr."]
    assert fins.keywords == ["regeneration", "Wnt", "fin"]
    assert insulin.pmid == "900002"


def test_an_accession_number_from_elsewhere_is_no_pmid():
    assert read("TY  - JOUR\nTI  - T\nAN  - 900002\nDB  - Embase\nER  -")[0].paper.pmid is None


def test_bibtex_is_read_as_plain_text_even_with_a_repeated_key():
    fins, sites = (record.paper for record in read(sample("bib")))
    assert fins.venue == "Journal of Invented Biology"
    assert [author.name for author in fins.authors] == ["Anna Müller", "Chidi Okafor Jr."]
    assert (sites.title, sites.year, sites.doi) == ("TGF-β in 5% of ~40 R&D sites", 2022, "10.5555/tgf_3")
    assert [author.name for author in sites.authors] == ["Fins, Tails and Scales Consortium"]


def test_a_comment_or_a_word_processors_dash_costs_no_field():
    assert read("@article{a, title = {T}, % checked\n year = 2019}")[0].paper.year == 2019
    assert read("TY  - JOUR\nTI  - T\nPY\xa0 – 2019\nER  -")[0].paper.year == 2019


def test_pubmed_tells_a_papers_own_ids_from_those_of_its_references():
    [paper] = (record.paper for record in read(sample("xml")))
    assert (paper.doi, paper.pmid, paper.references) == ("10.5555/insulin.2", "900002", ["doi:10.5555/fin.1"])
    assert (paper.title, paper.year, paper.topics) == ("Insulin resistance in obese mice", 2021, ["Mice, Obese"])
    assert paper.abstract == "AIM: To follow blood glucose. RESULT: It rose (p < 0.05)."


@pytest.mark.parametrize("ending", ["ris", "bib", "xml", "jsonl"])
@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
        lambda content: content.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(ending, saved):
    assert read(saved(sample(ending))) == read(sample(ending))


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('{"title": "Cut\n{"title": "Good"}', "not JSON"),
        ('{"title": ["a"]}\n{"title": "Good"}', "where text or a number belongs"),
        ('{"title": ' + "[" * 100_000 + '\n{"title": "Good"}', "not JSON"),
        ('{"title": "' + "x" * 2001 + '"}\n{"title": "Good"}', "more than 2,000 characters"),
        ("TY  - JOUR\nTI  - Cut\nTY  - JOUR\nTI  - Good\nER  - ", "no ER line"),
        ("@article{a, title = {Cut\n@article{b, title = {Good}}", "lacks a brace"),
    ],
    ids=range(6),
)
def test_a_bad_record_does_not_cost_the_next(content, fault):
    bad, good = read(content)
    assert fault in bad.fault
    assert (good.paper.title, good.fault) == ("Good", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "It is empty"),
        (b"PMID- 1\nTI  - T", "PubMed's text format"),
        ("TY  - JOUR\nAU  - Müller\nER  - ".encode("cp1252"), "Line 2 is not UTF-8"),
        (gzip.compress(sample("ris"))[:-20], "damaged or cut short"),
        (sample("xml")[:-30], "damaged or cut short"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><PubmedArticleSet>&b;</PubmedArticleSet>', "declares XML entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]><PubmedArticleSet>&b;</PubmedArticleSet>', "declares XML entities"),
        ("<PubmedArticleSet>" + "<a>" * 200, "nested more than 100 deep"),
        (gzip.compress(b'{"title": "' + b"x" * 17 * 2**20, 1), "more than 16 MiB"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Problem, match=f"^file: .*{cause}"):
        read(content)


def test_a_value_that_cannot_be_used_is_noted():
    [record] = read('{"title": "T\\u0000", "doi": "n/a", "year": "in press"}')
    assert record.paper.title == "T"
    assert record.notes == ["Left out “n/a”, which is no DOI.", "Left out “in press”, which is no year."]


@pytest.mark.parametrize(
    "text", ["10.5555/A(1)b", "doi:10.5555/a(1)B.", "https://dx.doi.org/10.5555%2Fa%281%29b?via=x", "(10.5555/a(1)b)"]
)
def test_a_doi_has_one_spelling(text):
    assert names.doi(text) == "10.5555/a(1)b"
