"""Any bytes give a result, or a Problem that says what is wrong."""

import gzip
import io
import uuid
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.fuzz import damage
from tests.fuzz.damage import AWKWARD, examples, one_spoilt, spoilt, spoilt_text, zipped
from tests.importing.test_studies import PANEL, STUDY

from benchside import Problem
from benchside.data.graphs.tabular.files import GraphFiles
from benchside.data.graphs.tabular.report import Report
from benchside.data.tables import read
from benchside.data.tables.importing.run import import_files
from benchside.platform.store.database import Database
from benchside_agents.literature import formats

HEADER = ["id", "name", "dose (mg)", "seen", "at", "alive", "age"]
ROWS = [
    ["007", "Zoë", 1234.5, date(2024, 1, 31), datetime.fromisoformat("2024-01-31 10:30"), True, 61],
    ["008", "Ann", 0.25, date(2024, 2, 1), datetime.fromisoformat("2024-02-01 11:00"), False, 47],
    ["009", None, 3.0, None, None, True, 50],
]
GRAPH = {
    "nodes": "id,label,name,size:float,count:int,synonyms,n\nG:1,Gene,TP53,1.5,3,p53|LFS1,1\nD:1,Disease,Gout,2,4,,2\n",
    "edges": "source\ttype\ttarget\tscore\tnegated\nG:1\tGcD\tD:1\t0.5\tfalse\nG:1\tCAUSES\tD:1\t2\ttrue\n",
    "types": "metaedge,abbreviation\nGene - causes - Disease,GcD\n",
    "synonyms": "id,synonym,type\nD:1,Podagra,exact\n",
}


def delimited(delimiter):
    return "".join(delimiter.join("" if cell is None else str(cell) for cell in row) + "\n" for row in [HEADER, *ROWS])


def workbook():
    book = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        # The properties hold today's date, and the theme is long and never read.
        return {name: archive.read(name) for name in archive.namelist() if not ("docProps" in name or "theme" in name)}


def parquet(columns):
    pyarrow.parquet.write_table(pa.table(columns), saved := io.BytesIO(), compression="none")
    return saved.getvalue()


PARQUET = parquet(
    dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))
    | {"tags": [["a"], [], None], "cost": [Decimal("1.50")] * 3}
)
COLUMNS = st.sampled_from(
    [
        st.text(max_size=5),
        st.binary(max_size=5),
        st.floats(),
        st.integers(-(2**63), 2**63 - 1),
        st.decimals(-(10**30), 10**30, places=3),
        st.dates(),
        st.datetimes(),
        st.times(),
        st.timedeltas(min_value=-(span := date.max - date.min), max_value=span),
        st.lists(st.floats() | st.none(), max_size=2),
        st.fixed_dictionaries({"a": st.text(max_size=3), "b": st.binary(max_size=3)}),
    ]
).flatmap(lambda cells: st.lists(cells | st.none(), min_size=3, max_size=3))
# A type is decided for a whole column, so these have columns of few values.
GRIDS = st.lists(st.lists(AWKWARD | st.just(b"1"), min_size=1, max_size=2), min_size=1, max_size=12).map(
    lambda columns: b"\n".join(
        b"\t".join(cells[row % len(cells)] if row else b"c%d" % at for at, cells in enumerate([[b"x"], *columns]))
        for row in range(4)
    )
)
TABLES = {
    "grid.tsv": GRIDS,
    "t.csv": spoilt_text(delimited(",")),
    "t.tsv": spoilt_text(delimited("\t")),
    "t.xlsx": one_spoilt(workbook()).map(zipped),
    "sheet.xlsx": spoilt(workbook()[SHEET := "xl/worksheets/sheet1.xml"]).map(
        lambda sheet, book=workbook(): zipped(book | {SHEET: sheet})  # noqa: B008
    ),
    "t.zip": spoilt(zipped({"t.csv": delimited(",")})) | spoilt(zipped(workbook())),
    "t.parquet": spoilt(PARQUET)
    | st.binary(min_size=1, max_size=2).flatmap(
        lambda new: st.integers(4, len(PARQUET) - 9).map(lambda at: PARQUET[:at] + new + PARQUET[at + len(new) :])
    ),
    "typed.parquet": st.dictionaries(st.text(max_size=4), COLUMNS, min_size=1, max_size=3).map(parquet),
}


@pytest.fixture(scope="module")
def db(postgres):
    db = Database(postgres.new_database())
    yield db
    db.close()


def written(folder, files):
    (folder := folder / uuid.uuid4().hex).mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(db, path):
    """The number of rows that can be read back."""
    atlas = import_files(db, uuid.uuid4().hex, "trial", [path])
    return sum(len(list(read.read(db, atlas, f'SELECT * FROM "{t.name}"').rows)) for t in atlas.layout.tables)


def load_graph(folder):
    files = GraphFiles([folder / "nodes"], [folder / "edges"], folder / "types", [folder / "synonyms"])
    with files.read(Report(io.StringIO()), most_bad=100) as graph:
        text = graph.describe("graph").model_dump_json() + repr([*graph.nodes, *graph.edges, *graph.synonyms])
    assert r"\u0000" not in text.replace("\\\\", "") and r"\x00" not in text.replace("\\\\", "")
    return text


def test_the_files_are_good_until_they_are_spoilt(db, tmp_path):
    good = {"t.csv": delimited(","), "t.tsv": delimited("\t"), "t.xlsx": zipped(workbook()), "t.parquet": PARQUET}
    assert [load(db, written(tmp_path, good) / name) for name in good] == [3] * 4
    assert "Podagra" in load_graph(written(tmp_path, GRAPH))


@pytest.mark.parametrize("name", TABLES)
@examples(15)
@given(data=st.data())
def test_a_table(db, tmp_path, name, data):
    folder = written(tmp_path, {name: data.draw(TABLES[name])})
    with damage.result_or_problem():
        load(db, folder / name)


@examples(15)
@given(one_spoilt(STUDY | {"data_gene_panel_small.txt": PANEL, "cases_sequenced.txt": "case_list_ids: A\tB\n"}))
def test_a_study_folder(db, tmp_path, files):
    folder = written(tmp_path, files)
    with damage.result_or_problem():
        load(db, folder)


@examples(150)
@given(one_spoilt(GRAPH, spoilt_text))
def test_the_tables_of_a_graph(tmp_path, files):
    folder = written(tmp_path, files)
    with damage.result_or_problem():
        load_graph(folder)


@pytest.mark.parametrize("ending", ["ris", "bib", "xml", "jsonl"])
@examples(75)
@given(data=st.data())
def test_a_file_of_papers(ending, data):
    content = data.draw(spoilt_text((Path(__file__).parents[1] / f"literature/samples/papers.{ending}").read_bytes()))
    with damage.result_or_problem():
        for record in formats.read("papers", io.BytesIO(content)):
            # What is read goes to Postgres as JSON, which takes no NUL and no lone surrogate.
            assert r"\u0000" not in record.model_dump_json().replace("\\\\", "")


def test_tables_that_would_run_away_or_leave_nothing_are_refused(db, tmp_path):
    book, far = workbook(), b'<row r="999999999"><c r="A999999999"><v>1</v></c></row></sheetData>'
    files = {
        "beyond Excel's last": zipped(book | {SHEET: book[SHEET].replace(b"</sheetData>", far)}),
        "Line 2 of .* has over 20,000,000 characters": gzip.compress(b"a,b\n1," + b"x" * 21_000_000, 1),
        "not a Parquet file that can be read: .*UTF8": PARQUET.replace(b"Ann", b"A\xffn"),
        "not a Parquet file that can be read: 'utf-8'": PARQUET.replace(b"alive", b"al\xffve"),
        "no header and no value": parquet({"": [None]}),
    }
    for cause, content in files.items():
        with pytest.raises(Problem, match=cause):
            load(db, written(tmp_path, {"t": content}) / "t")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"nodes": "id,label\nG:1,Ge\0ne\n"}, "line 2 has a NUL"),
        ({"nodes": "id\tlabel\nG:1\t" + "x" * 4_000_001}, "line 2 has more than 4,000,000"),
        ({"nodes": "id," + ",".join(f"c{n}" for n in range(100_000))}, "more than 2,000 columns"),
        ({"types": "metaedge\n" + "a - " * 5000}, "may have 400 characters"),
    ],
    ids=range(4),
)
def test_graph_tables_that_could_not_be_stored_or_would_run_away_are_refused(tmp_path, files, cause):
    with pytest.raises(Problem, match=cause):
        load_graph(written(tmp_path, GRAPH | files))
