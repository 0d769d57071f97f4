"""Reads requests to import files or change an atlas. Each must be a command: a question never matches."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from benchside import ArtifactCard, BadArguments, Context, Ref, tables, thread
from benchside.reader import Clause, Proposal, Span
from benchside.tables import Options, plain
from benchside.wording import explain

_POLITE = r"(?:(?:please|now|ok|(?:can|could|would) you|i(?: would|'d)? (?:like|want) to),? )*"
_NAME = r"[\"“'`]?(?P<name>[^\W_](?:[\w.-]*\w)?)[\"”'`]?"
_KINDS = r"(?:atlas|study|data ?set)"
_THESE = (
    r"(?:(?:this|these|those|it|them|the|my|our|a|an|some|attached|new|files?|tables?|data|set|dataset|study|rows|"
    r"spreadsheets?|sheets?|workbook|csvs?|excel|folder|archive|zip|again|and|for me|from)\b,? ?)*"
)
_IMPORT = re.compile(
    rf"(?:(?P<verb>import|load|upload|add|ingest|here(?:'s| is| are)|(?:make|create) an? (?:new )?atlas)\b ?{_THESE})?"
    rf"(?:(?:as|into|to|in)(?: an?| the| my)?(?: new)?(?: {_KINDS})?(?: (?:called|named))?(?: {_NAME}(?: {_KINDS})?)??"
    rf"|(?:called|named|(?:call|name) it) {_NAME.replace('<name>', '<called>')})?",
    re.I,
)
_ADD = re.compile(rf"(?P<verb>append|upsert|merge|add)\b ?(?P<what>{_THESE})(?:to|into|in) (?P<place>.+)", re.I)
_UPDATE = re.compile(rf"(?P<verb>update) (?P<place>.+?) (?:with|from|using)\b ?(?P<what>{_THESE})", re.I)
_RENAME = re.compile(rf"rename (?P<place>.+) (?:to|as) {_NAME}", re.I)
_DELETE = re.compile(r"(?:delete|drop|remove) (?P<place>.+)", re.I)
_PARTS = {
    "title": "title",
    "description": "description",
    "unit": "unit",
    "units": "unit",
    "key": "key",
    "row noun": "row",
    "credit": "credit",
    "licence": "licence",
    "event": "events",
    "status column": "censored_by",
}
_SET = re.compile(
    rf"(?:set|change) (?:the )?(?P<part>{'|'.join(_PARTS)}) (?:of|for|in) (?P<place>.+?) to (?P<to>.+)", re.I
)
_LABEL = re.compile(r"label (?P<value>\S+) (?:in|of) (?P<place>.+?) as (?P<to>.+)", re.I)
_SHARE = re.compile(r"share (?P<place>.+?)(?: with (?:the workspace|everyone))?|make (?P<hidden>.+) private", re.I)
_FLAG = re.compile(r"(?:,? with)?,? ?--(?P<flag>[a-z-]+)(?:[ =](?!--)(?P<value>\"[^\"]*\"|'[^']*'|\S+))?")
_SAID = {
    r"(?:the )?day(?: comes| is)?[ -]first|dd?/mm?/y+|day/month/year|(?<!dates[ =])dmy": {"dates": "dmy"},
    r"(?:the )?month(?: comes| is)?[ -]first|mm?/dd?/y+|month/day/year|(?<!dates[ =])mdy": {"dates": "mdy"},
    r"(?:a )?decimal commas?": {"decimal": "comma"},
    r"(?:a )?decimal points?": {"decimal": "point"},
}
_ANSWERING = re.compile(r"(?i)\A(?:(?:the )?(?:dates|numbers)|they|it)(?: are| is|'re|'s| have| has| uses?)?\Z")
_TABLE_WORDS = rf"(?i)\b(?:{_KINDS}|tables?|rows|(?:spread)?sheets?|workbook|csvs?|excel)\b"
_TABULAR = re.compile(r"(?i)\.(csv|tsv|tab|txt|maf|xls[xm]?|parquet|pq|zip|tar|tgz)(\.(gz|bz2|xz))?$")


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    if clause.reference:
        return
    text = _bare(clause)
    calls = [*_with_files(ctx, clause, text), *_without_files(ctx, text)]
    for tool, arguments, says in calls:
        whole = {Span(0, len(clause.words)): says} if clause.words else {}
        # A bare "import these" may be meant for another agent, if nothing says that they are tables.
        bare = tool == "import_files" and arguments.keys() == {"files"} and not re.search(_TABLE_WORDS, text)
        files = [ctx.artifact(Ref(**ref)) for ref in arguments["files"]] if bare else []
        odd = bare and not any(_TABULAR.search(file.file_name or "") for file in files)
        doubt = f"{_listing(files)} may not hold tables." if odd else ""
        settled = "files" in arguments
        yield Proposal(
            tool, arguments, says, paraphrases=[says], masks=whole, doubt=doubt, fallback=odd, settled=settled
        )
    if not calls and (files := [file for file in clause.files if _TABULAR.search(file.file_name or "")]):
        # Offered whatever the words are, and never assumed.
        says, doubt = f"Import {_listing(files)} as a new atlas", "Attached tables are imported before they are used."
        everything = frozenset(range(len(clause.words)))
        given = {"files": _refs(files)}
        yield Proposal("import_files", given, says, paraphrases=[says], read=everything, doubt=doubt, fallback=True)


def edit(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    """An import that failed or waits goes on with the options, or under the name, that the words give."""
    call = clause.edit.call if clause.edit and clause.edit.kind != "remove" else None
    if call is None or call.tool not in ("import_files", "add_rows") or call.outcome == "answered" or clause.files:
        return
    rest, options = _options(_bare(clause))
    arguments, said = dict(call.arguments), [f"{name.replace('_', ' ')} {value}" for name, value in options.items()]
    if not (found := _IMPORT.fullmatch(_ANSWERING.sub("", rest) if options else rest)):
        return
    if name := found["name"] or found["called"]:
        # A new import may be meant, and "in trial" may be the start of a question.
        if call.tool != "import_files" or not re.match(r"(?i)as|call|name", rest):
            return
        arguments["atlas"] = name
        said.append(f"as {name}")
    old = arguments.get("options") or {}
    options = {name: [*old.get(name, []), *new] if isinstance(new, list) else new for name, new in options.items()}
    if said:
        says = f"Import {_listing([ctx.artifact(Ref(**ref)) for ref in arguments['files']])}, {', '.join(said)}"
        whole = {Span(0, len(clause.words)): says}
        yield Proposal(call.tool, arguments | {"options": old | options}, says, paraphrases=[says], masks=whole)


def _bare(clause: Clause) -> str:
    return re.sub(rf"(?i)^{_POLITE}|,? please$", "", " ".join(clause.text.split()).rstrip(".!?"))


_Call = tuple[str, dict[str, Any], str]


def _refs(files: list[ArtifactCard]) -> list[dict[str, str]]:
    return [{"artifact": file.label} for file in files]


def _listing(files: list[ArtifactCard]) -> str:
    return ", ".join(file.file_name or file.label for file in files)


def _with_files(ctx: Context, clause: Clause, text: str) -> Iterator[_Call]:
    files = list(clause.files)
    if not files and re.match(r"(?i)(import|append|upsert)\b", text):
        files = thread.attachments(ctx, latest=True)
    if not files:
        return
    text, options = _options(text)
    if named := [file for file in files if file.file_name and file.file_name in text]:
        files = named
        for file in sorted(named, key=lambda file: -len(str(file.file_name))):
            text = text.replace(str(file.file_name), "file")
    given = {"files": _refs(files)} | ({"options": options} if options else {})
    adding = _ADD.fullmatch(text) or _UPDATE.fullmatch(text)
    places = _places(ctx, adding["place"], columns=False) if adding else []
    if adding and places:
        verb = adding["verb"].lower()
        mode = "append" if verb in ("append", "add") else "upsert"
        for place in places:
            if verb == "add" and "table" not in place and "rows" not in adding["what"].lower():
                says = f"Import {_listing(files)} into the atlas {place['atlas']} as tables of their own"
                yield "import_files", given | place, says
            else:
                yield (
                    "add_rows",
                    given | place | {"mode": mode},
                    f"{mode.capitalize()} {_listing(files)} to {_said(place)}",
                )
    elif (found := _IMPORT.fullmatch(text)) and (text or any(_TABULAR.search(f.file_name or "") for f in files)):
        name = found["name"] or found["called"]
        name = None if name and re.fullmatch(rf"(?i){_KINDS}|benchside|tables?", name) else name
        where = f"the atlas {name}" if name else "a new atlas"
        yield "import_files", given | ({"atlas": name} if name else {}), f"Import {_listing(files)} as {where}"


def _options(text: str) -> tuple[str, dict[str, Any]]:
    """The text without them, and the options: those that an import's messages name, as they name them."""
    options: dict[str, Any] = {}
    for phrase, meaning in _SAID.items():
        text, times = re.subn(rf"(?i),? ?(?:and |with )?\b(?:{phrase})\b", "", text)
        options |= meaning if times else {}
    for found in _FLAG.finditer(text):
        name, value = found["flag"].replace("-", "_"), (found["value"] or "true").strip("\"'")
        listed = name in Options.model_fields and Options.model_fields[name].default == []
        options[name] = [*options.get(name, []), value] if listed else value
    try:
        return _FLAG.sub("", text).strip(" ,"), Options.model_validate(options).model_dump(exclude_defaults=True)
    except ValidationError as error:
        raise BadArguments(f"These are not options of an import. {explain(error)}") from None


def _without_files(ctx: Context, text: str) -> Iterator[_Call]:
    if found := _RENAME.fullmatch(text):
        for place in _places(ctx, found["place"]):
            yield "rename", place | {"name": found["name"]}, f"Rename {_said(place)} to {found['name']}"
    elif found := _DELETE.fullmatch(text):
        # "Remove patients" is not a request to delete the table of that name.
        if re.search(rf"(?i)\b({_KINDS}|table)\b", found["place"]) or text.lower().startswith("delete"):
            for place in _places(ctx, found["place"], columns=False):
                if "table" not in place or re.search(r"(?i)\btable\b", found["place"]):
                    yield "delete_atlas", place, f"Delete {_said(place)}"
    elif found := _SET.fullmatch(text):
        part, value = _PARTS[found["part"].lower()], found["to"].strip("\"“”'")
        change = {part: [value] if part == "events" else value}
        yield from _annotations(ctx, found["place"], change, f"Set the {found['part'].lower()} to “{value}”")
    elif found := _LABEL.fullmatch(text):
        value, label = (found[group].strip("\"“”'") for group in ("value", "to"))
        change = {"labels": [{"value": value, "label": label}]}
        yield from _annotations(ctx, found["place"], change, f"Label {value} as “{label}”")
    elif found := _SHARE.fullmatch(text):
        seen = "workspace" if found["place"] else "private"
        calls = _annotations(
            ctx, found["place"] or found["hidden"], {"visibility": seen}, f"Set the visibility to {seen}"
        )
        yield from (call for call in calls if "table" not in call[1]["changes"][0])


def _annotations(ctx: Context, phrase: str, change: dict[str, Any], says: str) -> Iterator[_Call]:
    for place in _places(ctx, phrase, of_table=bool(change.keys() & {"key", "row"})):
        subject = {part: name for part, name in place.items() if part != "atlas"}
        yield "annotate", {"atlas": place["atlas"], "changes": [subject | change]}, f"{says} for {_said(place)}"


def _said(place: dict[str, str]) -> str:
    return " of ".join(f"the {part} {place[part]}" for part in ("column", "table", "atlas") if part in place)


def _places(ctx: Context, phrase: str, *, columns: bool = True, of_table: bool = False) -> list[dict[str, str]]:
    """What words such as "the column age in trial" may name: each part exactly, the smallest first."""
    atlases = tables.atlases(ctx)
    whole = [_part(phrase)]
    parts = [_part(each) for each in re.split(r"(?i) (?:in|of|from) ", phrase)]
    found: list[dict[str, str]] = []
    for atlas in atlases:
        chains = [[("atlas", atlas.name, {atlas.name})]]
        for table in (table for table in atlas.layout.tables if not table.auxiliary):
            chains.append([("table", table.name, {table.name, table.file}), *chains[0]])
            own = chains[-1]
            chains += [[("column", c.name, {c.name, c.header, c.title}), *own] for c in table.columns if columns]
        fitting = [chain for chain in chains if any(_fits(chain, said) for said in (whole, parts))]
        # An atlas is often named as its only table is.
        if any(len(chain) == 1 for chain in fitting):
            fitting = [chain for chain in fitting if len(chain) == 2 and of_table] or chains[:1]
            if of_table and len(fitting[0]) == 1:
                fitting = [chain for chain in chains if len(chain) == 2]
        found += [{level: name for level, name, _ in chain} for chain in fitting]
    mine = {atlas.name for atlas in atlases if atlas.source.owner == ctx.user}
    return [place for place in found if place["atlas"] in mine] or found


def _part(text: str) -> tuple[str | None, str]:
    """The kind of thing, if it is said, and its name."""
    text = re.sub(r"^(?:the|my) (?:whole |entire )?", "", plain(text))
    kinds = rf"{_KINDS}|table|column"
    if found := re.fullmatch(rf"({kinds}) (?:called |named )?(.+)", text):
        kind, text = found[1], found[2]
    elif found := re.fullmatch(rf"(.+) ({kinds})", text):
        kind, text = found[2], found[1]
    else:
        return None, text.strip("\"“”'`")
    return kind if kind in ("table", "column") else "atlas", text.strip("\"“”'`")


def _fits(chain: list[tuple[str, str, set[str]]], said: list[tuple[str | None, str]]) -> bool:
    def names(link: tuple[str, str, set[str]], part: tuple[str | None, str]) -> bool:
        return part[0] in (None, link[0]) and part[1] in map(plain, filter(None, link[2]))

    rest = iter(chain[1:])
    return names(chain[0], said[0]) and all(any(names(link, part) for link in rest) for part in said[1:])
