"""Reads what is said of genes: "KRAS G12C", "no mutation in A or B", "EGFR both mutated and amplified"."""

import itertools
from dataclasses import dataclass, field, replace

from benchside import Ref
from benchside.tables import Scalar, TableLayout
from benchside_agents.atlas.reader.rules import conditions
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.request import Filter

_INSIDE = frozenset({"in", "of", "on", "for", "a", "an", "the", "either", "any", "involving", "affecting", "to"})


@dataclass
class _Finding:
    first: Token
    last: Token
    genes: list[Scalar] | Ref | None = None
    table: TableLayout | None = None
    conditions: list[Condition] = field(default_factory=list)
    wild: bool = False
    marked: bool = False
    """Something besides a gene was said."""
    named: bool = False
    unseen: bool = False
    altered: bool = False
    status: bool = False


def read(s: Sentence, unit: TableLayout | None, *, alone: bool) -> None:
    """`alone` is true where a symbol needs no word beside it to be a gene, as in "and LKB1?"."""
    _other_kinds(s)
    found, together = _phrases(s, unit), s.has("both") or any(word.startswith("comut") for word in s.said)
    for one, other in itertools.pairwise(found):
        _lend(s, one, other)
    for one, other in reversed(list(itertools.pairwise(found))):
        _borrow(s, one, other)
    for finding in found:
        if finding.unseen and not finding.marked and not alone:
            raise Unreadable
        first, last = s.tokens.index(finding.first), s.tokens.index(finding.last)
        lead = [word for token in s.tokens[first : last + 1] for word in token.lead]
        made = s.conclude(first, last, _condition(s, finding, unit))
        made.which = "any" if "of" in lead and {"any", "one", "either"} & {*lead} else ""
    _lists(s, together)
    for at, token in s.each("both"):
        if s[at + 1].kind == "condition" or s[at - 1].kind == "condition":
            s.drop(token)


def _other_kinds(s: Sentence) -> None:
    """A "non-G12C KRAS mutation" and a "KRAS mutation other than G12C" are findings, not the lack of one."""
    for at, token in s.each("not", "except"):
        before, kind = s[at - 1], s[at + 1].condition
        qualifies = token.text.lower() == "non" or (before.kind in ("noun", "gene") and token.text.lower() != "no")
        ends_finding = token.text.lower() == "non" or before.kind == "gene" or _table(s, before)
        plain = token.text.lower() != "without" and s[at + 1].close
        if kind and _table(s, s[at + 1]) and qualifies and ends_finding and plain and not s.family.resting(kind.table):
            made = s.conclude(at, at + 1, replace(kind, filters=[conditions.opposite(each) for each in kind.filters]))
            made.verb = made.verb and s.has("share")


def _lists(s: Sentence, together: bool) -> None:
    """In "A, B or C" and "any of A, B and C" each comma is an or. Without such a word a list may mean either."""
    runs: list[list[Token]] = []
    for at, token in s.each("condition"):
        if token.condition and token.condition.genes:
            before = s[at - 1 - (s[at - 1].kind in ("and", "or"))]
            if runs and runs[-1][-1] is before and not token.lead:
                runs[-1].append(token)
            else:
                runs.append([token])
    for run in (run for run in runs if len(run) > 1):
        links = {s.beside(token, -1).kind for token in run[1:]}
        if run[0].which == "any" or (links == {"condition", "or"}):
            for token in run[1:]:
                s.drop(*(link for link in [s.beside(token, -1)] if link.kind in ("and", "or")))
                s.tokens.insert(s.tokens.index(token), Token("or"))
        elif links == {"condition"} and not together and any(len(token.pieces) == 1 for token in run):
            s.wonder("I cannot tell whether you mean all of these genes or any of them.")


def _table(s: Sentence, token: Token) -> TableLayout | None:
    table = token.table if token.kind == "noun" else token.condition.table if token.condition else None
    return table if table and s.family.genes(table) else None


def _phrases(s: Sentence, unit: TableLayout | None) -> list[_Finding]:
    found: list[_Finding] = []
    for at, token in enumerate(s.tokens):
        table, current = _table(s, token), found[-1] if found else None
        gap = s.tokens[s.tokens.index(current.last) + 1 : at] if current else []
        if current and not (
            all(t.kind in ("both", "not") for t in gap) and _continues(current, token, table, unit, gap)
        ):
            current = None
        opens = token.kind == "wild" and s[at + 1 + (s[at + 1].kind == "both")].kind == "gene"
        closes = token.kind in ("wild", "status", "sign") and current is not None
        if not (table or token.kind in ("gene", "altered") or opens or closes):
            continue
        if current is None:
            found.append(current := _Finding(token, token))
        elif any(t.kind == "not" for t in gap):
            current.wild = True
        current.last, current.table = token, table or current.table
        if token.kind == "gene":
            current.genes = (
                Ref.model_validate_json(str(token.values[0])) if token.which == "earlier" else list(token.values)
            )
            current.unseen = token.which == "unseen"
            continue
        if token.kind == "sign":
            s.wonder(f"“{token.text}” may not mean a mutation.")
        current.marked, current.named = True, current.named or token.kind == "noun"
        current.wild = current.wild or token.kind == "wild" or token.which == "-"
        current.altered, current.status = current.altered or token.kind == "altered", token.kind == "status"
        current.conditions += [token.condition] if token.condition else []
    return found


def _continues(
    current: _Finding, token: Token, table: TableLayout | None, unit: TableLayout | None, gap: list[Token]
) -> bool:
    if token.pause or (table and current.table and table is not current.table) or token.after("than"):
        return False
    if token.kind == "gene":
        return (
            not current.genes
            and all(t.kind == "both" for t in gap)
            and (set(token.lead) <= _INSIDE or "mutated" in token.lead or not token.verb)
        )
    if token.kind == "noun" and current.named:
        return False
    if token.condition and any(c.field is token.condition.field for c in current.conditions):
        return False
    complete = current.marked and (bool(current.genes) or current.table is unit)
    return not complete or (not gap and not token.verb and not token.after("with", "who", "among"))


def _listed(s: Sentence, one: _Finding, other: _Finding) -> bool:
    gap = s.tokens[s.tokens.index(one.last) + 1 : s.tokens.index(other.first)]
    return all(t.kind in ("and", "or", "both", "not", "versus") for t in gap) and not other.first.verb


def _lend(s: Sentence, one: _Finding, other: _Finding) -> None:
    """Forwards: "missense mutations in A or B", "EGFR mutated and amplified"."""
    if not _listed(s, one, other):
        return
    if one.marked and other.genes and not other.marked:
        other.table, other.marked, other.altered = one.table, True, one.altered
        if one.first.kind != "gene" or one.first is one.last:
            other.conditions, other.wild = list(one.conditions), one.wild
    elif one.genes and one.marked and not other.genes and one.first.kind == "gene":
        other.genes = one.genes


def _borrow(s: Sentence, one: _Finding, other: _Finding) -> None:
    """Backwards: "A or B amplification", "mutation or amplification of EGFR"."""
    if not _listed(s, one, other):
        return
    if one.genes and not one.marked and other.marked:
        if other.first.kind == "gene" and other.unseen and s.beside(one.last, 1) is other.first and other.first.close:
            raise Unreadable
        one.table, one.marked, one.wild, one.altered, one.status = (
            other.table,
            True,
            other.wild,
            other.altered,
            other.status,
        )
        one.conditions = [c for c in other.conditions if c.field and c.field.column.listed]
    elif not one.genes and other.genes and other.last.kind == "gene":
        one.genes = other.genes


def _condition(s: Sentence, finding: _Finding, unit: TableLayout | None) -> Condition:
    family = s.family
    if not family.findings or (finding.wild and not finding.genes):
        raise Unreadable
    if finding.altered and not finding.table and len(family.findings) > 1:
        s.notes.append(f"An alteration is any of these: {', '.join(table.plural for table in family.findings)}.")
        kinds = [_condition(s, replace(finding, table=table, wild=False), unit) for table in family.findings]
        return Condition(family.findings[0], [], either=kinds, negated=finding.wild)
    table = finding.table or (unit if unit and family.genes(unit) else family.findings[0])
    filters = [each for condition in finding.conditions for each in condition.filters]
    if (resting := family.resting(table)) and all(each.column != resting.name for each in filters):
        filters.append(Filter(column=resting.name, operator="!=", values=[0]))
    only = finding.conditions[0].field if len(finding.conditions) == 1 and not finding.genes else None
    return Condition(table, filters, only, finding.genes, negated=finding.wild, two_way=bool(finding.genes))


def check_gene_columns(s: Sentence, unit: TableLayout) -> None:
    """Each table of findings has a gene column. "Genes" means that of the finding that is named with it."""
    named = [t.condition.table for t in s.all("condition") if t.condition and not t.condition.genes and not t.owned]
    tables = [table for table in (unit, *named) if s.family.genes(table)] or s.family.findings
    for token in s.all("column"):
        if token.field and token.field in s.family.genes(token.field.table) and token.field.table is not tables[0]:
            raise Unreadable


def count_rows(s: Sentence, unit: TableLayout) -> None:
    """ "at least two mutations", "more than one sample", "with a visit": how many rows of a child table."""
    for at, token in s.each("noun"):
        child = token.table is not None and s.family.many(token.table, unit) and token.which != "specimen"
        if token.table and (child or (s[at - 1].kind == "amount" and s.family.above(unit, token.table))):
            s.conclude(at, at, Condition(token.table, []))
    for at, token in s.each("amount"):
        rows, number = s[at + 1].condition, token.values[0]
        if rows and s[at + 1].close and not token.unit and isinstance(number, int) and s.family.above(unit, rows.table):
            least = number + (token.which in (">", "<="))
            if token.after("in") or not s.family.many(rows.table, unit):
                raise Unreadable
            if token.which == "in" and len(token.values) == 1 and number > 0 and not rows.either and not rows.negated:
                s.conclude(at, at + 1, replace(rows, at_least=number))
                more = replace(rows, at_least=number + 1, negated=True)
                s.tokens.insert(at + 1, Token("condition", condition=more, pieces=s[at].pieces))
            if token.which in (">", ">=", "<", "<=") and least > 0 and not rows.either and not rows.negated:
                s.conclude(at, at + 1, replace(rows, at_least=least, negated=token.which[0] == "<"))
