"""Files as people save them give the same table, or a message that names the cause."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchside import Problem
from benchside.data.tables import export, storage

CLEAN = "id,name,dose,seen\n007,Zoë,1234.5,2024-01-31\n008,Ann,,2024-02-01\n009,,0.25,\n"
ROWS = [("007", "Zoë", 1234.5, date(2024, 1, 31)), ("008", "Ann", None, date(2024, 2, 1)), ("009", None, 0.25, None)]
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "german": "id;name;dose;seen\n007;Zoë;1.234,5;31.01.2024\n008;Ann;;01.02.2024\n009;;0,25;\n",
    "american": 'id,name,dose,seen\n007,Zoë,"1,234.5",1/31/2024\n008,Ann,N/A,2/1/2024\n009,NA,.25,-\n',
    "month names": CLEAN.replace("2024-01-31", '"Jan 31, 2024"').replace("2024-02-01", "01-Feb-24"),
    "title": "Trial export,,,\nBy:,Jo,,\n,,,\n" + CLEAN,
    "stated delimiter": "sep=|\n" + CLEAN.replace(",", "|"),
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",\n,,,,\n\n"),
    "spaces": CLEAN.replace(",", " , "),
    "markers": CLEAN.replace("Ann,", "Ann,[Not Available]"),
    "total": CLEAN + "Total,,1234.75,\n",
    "remark": CLEAN + "\nSource: the registry\n",
    "joined files": CLEAN.replace("009", "id,name,dose,seen\n009"),
    "units": CLEAN.replace("seen\n", "seen\n,,mg,\n"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "commented header": "#" + CLEAN,
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_comes_from_each_way_of_saving_it(bench, way):
    bench.load(SAVED[way])
    assert bench.sql("SELECT id, name, dose, seen FROM t") == ROWS
    assert len(bench.table().columns) == 4


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01/02/2024", "03/04/2024"], {"dates": "dmy"}, [date(2024, 2, 1), date(2024, 4, 3)]),
        (["01/02/2024", "03/04/2024"], {"dates": "mdy"}, [date(2024, 1, 2), date(2024, 3, 4)]),
        (['"1,234"', "12"], {"decimal": "point"}, [1234, 12]),
        (['"1,234"', "12"], {"decimal": "comma"}, [1.234, 12]),
    ],
)
def test_an_ambiguous_value_is_refused_with_the_option_that_settles_it(bench, cells, options, expected):
    content = "k,v\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(Problem, match=f"column v of t.csv.*--{next(iter(options))}"):
        bench.load(content)
    bench.load(content, **options)
    assert bench.values("v") == expected


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("v", ["0012", "345"]),
        ("v", ["12345678901234567890", "1"]),
        ("v", ["1E5", "2310009E13"]),
        ("v", ["2024-02-30", "2024-01-01"]),
        ("v", ["None", "Mild"]),
        ("sample_id", ["1.10", "1.1"]),
        ("gene", ["SEPT9", "MARCH1", "NA"]),
        ("country", ["NA", "DE"]),
    ],
)
def test_what_only_looks_like_a_number_a_date_or_a_gap_stays_as_written(bench, header, cells):
    bench.load(f"k,{header}\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells)))
    assert bench.values(header) == cells


def test_a_late_value_that_breaks_a_type_is_kept_and_reported(bench):
    filler = "x" * 60
    bench.load("a,b,c\n" + "".join(f"{n},{n},{filler}\n" for n in range(40_000)) + '<5,0.5,"two\nlines"\n')
    assert [column.type for column in bench.table().columns] == ["text", "number", "text"]
    assert bench.sql("SELECT * FROM t OFFSET 39999") == [("39999", 39999, filler), ("<5", 0.5, "two\nlines")]
    assert "“<5”" in bench.notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,1\ny,2,3\nz,4\n", "Line 3 .* 3 cells"),
        ("a,b,c\nx,1,2\ny,2\nz,1,2\n", "Line 3 .*--pad"),
        ('a,b\nx,"open\ny,2\n', "line 2 .* not closed"),
        ("P1,54\nP2,61\nP3,47\n", "--header-row 0"),
        ("Пищи,b\nПищи,1\n".encode("cp1251"), "--encoding"),
        (b"a,b\n\x00\x01,2\n", "not a text table"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "Save it as"),
    ],
)
def test_a_bad_file_is_named_and_nothing_of_the_import_stays(bench, content, cause):
    before, count = bench.load(CLEAN), "SELECT count(*) FROM pg_class"
    relations = bench.db.one(count)
    with pytest.raises(Problem, match=cause) as refusal:
        bench.load([bench.file("good.csv", CLEAN), bench.file("bad.csv", content)])
    assert "bad.csv" in str(refusal.value)
    assert (bench.atlas, bench.db.one(count)) == (before, relations)


def test_every_sheet_of_a_workbook_is_a_table_and_mangled_genes_are_reported(bench):
    book = openpyxl.Workbook()
    book.active.title = "Hits"
    for row in (["Screen 4"], [], ["gene", "id", "score"], ["TP53", 7, 1.234], [datetime(2024, 9, 2), 8, 2]):  # noqa: DTZ001
        book.active.append(row)
    for cell in ("B4", "B5"):
        book.active[cell].number_format = "000"
    book.create_sheet("Empty")
    for row in (["plate"], ["A"]):
        (book["Plates"] if "Plates" in book else book.create_sheet("Plates")).append(row)
    book.save(path := bench.folder / "screen.xlsx")
    assert [table.name for table in bench.load([path]).layout.tables] == ["hits", "plates"]
    assert bench.sql("SELECT * FROM hits") == [("TP53", "007", 1.234), ("2024-09-02", "008", 2)]
    assert "dates where genes should be" in bench.notes
    book.active["C4"] = "=1+1"
    book.save(path)
    with pytest.raises(Problem, match="formulas without values"):
        bench.load([path])


def test_parquet_keeps_its_types(bench):
    columns = {"code": ["1", "NA"], "n": [2**60, None], "x": [1e-7, float("nan")], "on": [date(2024, 1, 2), None]}
    pyarrow.parquet.write_table(pa.table(columns | {"ok": [True, False]}), path := bench.folder / "t.parquet")
    bench.load([path])
    assert bench.sql("SELECT * FROM t") == [("1", 2**60, 1e-7, date(2024, 1, 2), True), ("NA", None, None, None, False)]


def test_an_archive_is_read_without_its_clutter(bench):
    with zipfile.ZipFile(path := bench.folder / "study.zip", "w") as archive:
        for name in ("study/My Visits.csv", "__MACOSX/._visits.csv", "study/README.md"):
            archive.writestr(name, CLEAN)
    assert [table.name for table in bench.load([path]).layout.tables] == ["my_visits"]
    assert bench.table("My Visits.csv").count == 3
    assert "README.md was left out" in bench.notes


def test_keys_joins_units_and_survival_are_inferred(bench):
    people = "Patient ID,Age,Weight (kg),OS_months,OS_event,cens_time,cens\nP1,50,70,3,1,1,0\nP2,61,80,4,0,2,1\n"
    samples = "sample_id,patient_id\nS1,P1\nS2,P1\nS3,P9\n"
    calls = "barcode,Gene\nS1,TP53\nS1,KRAS\n"
    files = {"clinical.csv": people, "samples.csv": samples, "variants.csv": calls}
    layout = bench.load([bench.file(*each) for each in files.items()]).layout
    assert [(t.row, t.key) for t in layout.tables] == [
        ("patient", "patient_id"),
        ("sample", "sample_id"),
        ("variant", None),
    ]
    assert {(j.table, j.parent) for j in layout.joins} == {("samples", "clinical"), ("variants", "samples")}
    assert "“P9”" in bench.notes
    column = layout.tables[0].column
    assert (column("weight_kg").units, layout.tables[2].column("Gene").entity) == (["kg"], "Gene")
    assert (column("os_months").censored_by, column("os_event").event_values) == ("os_event", [1])
    assert (column("cens_time").censored_by, column("cens").event_values) == ("cens", [])


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("T,E", "e"),
        ("time,status", "status"),
        ("survival_days,died", "died"),
        ("months_observed,dead", "dead"),
        ("observed,dead", None),
        ("os_months,relapse", None),
        ("dose,status", None),
        ("time,sex", None),
    ],
)
def test_a_time_is_paired_only_with_what_is_named_as_its_status(bench, header, status):
    bench.load(f"{header}\n5,1\n9,0\n12,1\n")
    time, other = bench.table().columns
    assert (time.censored_by, other.event_values) == (status, [1] if status else [])


def test_rows_are_not_called_patients_when_patients_repeat(bench):
    bench.load("patient_id,day\nP1,1\nP1,2\n", "patients.csv")
    assert (bench.table().row, bench.table().key) == ("row", None)


def test_the_profile_agrees_with_postgres(bench):
    bench.load(SAVED["american"])
    measured = bench.table().model_copy(deep=True)
    with bench.db.transaction() as tx:
        for column in measured.columns:
            storage.measure(tx, measured, column)
    assert measured == bench.table()


def test_an_export_has_the_files_own_headers_and_values_and_no_formula(bench):
    bench.load("Sample ID,Strand,Dose (mg),OK,Note\n007,-,1,TRUE,=1+1\n008,+,2.5,FALSE,<r>x</r>\n")
    assert bench.exported() == [
        ["Sample ID", "Strand", "Dose (mg)", "OK", "Note"],
        ["007", "-", "1", "TRUE", "'=1+1"],
        ["008", "+", "2.5", "FALSE", "<r>x</r>"],
    ]
    export.write(bench.db, bench.table(), target := io.BytesIO(), "xlsx")
    sheet = openpyxl.load_workbook(target).active
    assert list(sheet.values)[1:] == [("007", "-", 1, True, "=1+1"), ("008", "+", 2.5, False, "<r>x</r>")]
    assert sheet["E2"].data_type == "s"


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('ab,;"\n\t\\.é%', max_size=6), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_that_is_properly_quoted_comes_back(bench, cells, delimiter):
    rows = [[f"r{n}", f"x{cell}y"] for n, cell in enumerate(cells)]
    csv.writer(content := io.StringIO(), delimiter=delimiter).writerows([["k", "v"], *rows])
    bench.load(content.getvalue())
    assert bench.exported() == [["k", "v"], *rows]
