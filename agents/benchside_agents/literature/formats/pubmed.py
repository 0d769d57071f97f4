"""PubMed XML, as efetch and the yearly baseline give it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from benchside import Problem
from benchside_agents.literature.formats.records import Record, build
from benchside_agents.literature.formats.stream import Stream

DEEPEST = 100


def read(stream: Stream) -> Iterator[Record]:
    opened: list[Element] = []
    try:
        # PubMed's files name a DTD, which is allowed and never fetched.
        for event, element in iterparse(stream, ("start", "end")):
            if event == "start":
                opened.append(element)
                if len(opened) > DEEPEST:
                    raise Problem(f"Its elements are nested more than {DEEPEST} deep.")
                continue
            opened.pop()
            if element.tag in ("PubmedArticle", "PubmedBookArticle"):
                yield _record(element)
            elif element.tag == "DeleteCitation":
                yield Record(fault="It lists papers that PubMed has deleted. An import removes none.")
            else:
                continue
            stream.next_record()
            if opened:
                opened[-1].clear()
    except DefusedXmlException:
        raise Problem("It declares XML entities, which PubMed's files never do and which are not read.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise Problem(f"The XML is damaged or cut short: {error}.") from None


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def _first(element: Element, *paths: str) -> str:
    return next((text for path in paths if (text := _text(element.find(path)))), "")


def _record(article: Element) -> Record:
    # The paths are exact, since references and corrections hold other papers' ids under the same names.
    own = next(iter(article.findall("MedlineCitation/Article") or article.findall("BookDocument")), article)
    sections = [(part.get("Label", ""), _text(part)) for part in own.findall("Abstract/AbstractText")]
    lists = [each for each in own.findall("AuthorList") if each.get("Type") != "editors"]
    title = _first(own, "ArticleTitle", "VernacularTitle", "Book/BookTitle")
    dates = ("Journal/JournalIssue/PubDate/Year", "Journal/JournalIssue/PubDate/MedlineDate", "Book/PubDate/Year")
    return build(
        title=title.removesuffix("."),
        abstract=" ".join(f"{label}: {text}" if label not in ("", "UNLABELLED") else text for label, text in sections),
        date=_first(own, *dates, "ArticleDate/Year"),
        venue=_first(own, "Journal/Title", "Journal/ISOAbbreviation", "Book/BookTitle"),
        doi=_first(article, "*/ArticleIdList/ArticleId[@IdType='doi']") or _first(own, "ELocationID[@EIdType='doi']"),
        pmid=_first(article, "MedlineCitation/PMID", "BookDocument/PMID"),
        authors=[_author(each) for group in lists for each in group.findall("Author") if each.get("ValidYN") != "N"],
        topics=map(_text, article.findall("MedlineCitation/MeshHeadingList/MeshHeading/DescriptorName")),
        keywords=map(_text, article.findall("*/KeywordList/Keyword")),
        references=[name for reference in article.iter("Reference") for name in _cited(reference)],
    )


def _author(author: Element) -> tuple[str, str]:
    parts = (
        _first(author, "ForeName", "Initials"),
        _first(author, "LastName", "CollectiveName"),
        _first(author, "Suffix"),
    )
    return " ".join(parts), "; ".join(map(_text, author.findall("AffiliationInfo/Affiliation")))


def _cited(reference: Element) -> list[str]:
    """Both its DOI and its PMID, since the cited paper may arrive with either."""
    ids = [_text(each) for each in reference.iter("ArticleId") if each.get("IdType") in ("doi", "pubmed")]
    return ids or [_first(reference, "Citation")]
