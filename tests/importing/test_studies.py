"""cBioPortal study folders."""

import csv
import os
import shutil
from pathlib import Path

import pytest

STUDY = {
    "meta_study.txt": "type_of_cancer: x\ncancer_study_identifier: x_1\nname: A study\ncitation: Doe 2020\npmid: 1\n",
    "data_clinical_patient.txt": "#Patient\tSurvival (Months)\tStatus\n#Id\tFrom diagnosis\tStatus\n"
    "#STRING\tNUMBER\tSTRING\n#1\t1\t1\nPATIENT_ID\tOS_MONTHS\tOS_STATUS\n1\t3.5\t1:DECEASED\n2\t9\t0:LIVING\n",
    "data_clinical_sample.txt": "#Patient\tSample\n#Id\tId\n#STRING\tSTRING\n#1\t1\n"
    "PATIENT_ID\tSAMPLE_ID\n1\tA\n1\tB\n2\tC\n",
    "data_mutations.txt": "#version 2.4\nHugo_Symbol\tTumor_Sample_Barcode\tChromosome\nTP53\tA\t17\nKRAS\tB\t12\n",
    "data_gene_panel_matrix.txt": "SAMPLE_ID\tmutations\tcna\nA\tsmall\tsmall\nB\tbig\tbig\nC\tNA\tNA\n",
    "data_cna.txt": "Hugo_Symbol\tA\tB\nEGFR\t0\t2\nALK\tNA\tNA\nTP53\t-2\tNA\n",
}
PANEL = "stable_id: small\ndescription: Two genes\ngene_list:\tTP53\tBRAF\n"


def load(bench, **more):
    for name, content in (STUDY | more).items():
        bench.file(f"study/{name}", content)
    return bench.load([bench.folder / "study"])


def covered(bench, table):
    c = bench.table(table).coverage
    join = f"{c.panels} p JOIN {c.members} m ON p.{c.panel} = m.{c.member_panel}"
    return set(bench.sql(f"SELECT p.{c.panel_owner}, m.{c.member} FROM {join}"))


def test_the_format_gives_titles_keys_joins_and_survival(bench):
    atlas = load(bench)
    assert (atlas.source.title, atlas.source.credit) == ("A study", "Doe 2020, PMID 1")
    assert {(join.table, join.parent) for join in atlas.layout.joins} == {
        ("data_clinical_sample", "data_clinical_patient"),
        ("data_mutations", "data_clinical_sample"),
        ("data_cna", "data_clinical_sample"),
    }
    key, time, status = bench.table("patients").columns
    assert (key.type, time.description, time.units, time.censored_by) == (
        "text",
        "From diagnosis",
        ["months"],
        "os_status",
    )
    assert status.event_values == ["1:DECEASED"]


def test_a_panel_without_its_file_covers_only_what_was_seen_on_it(bench):
    load(bench)
    assert bench.table("mutations").coverage.inferred
    assert covered(bench, "mutations") == {("A", "TP53"), ("B", "KRAS")}
    bench.load(PANEL, "data_gene_panel_small.txt")
    bench.load("Hugo_Symbol\tTumor_Sample_Barcode\nMET\tB\n", "more.tsv", "append", "data_mutations")
    assert covered(bench, "mutations") == {("A", "TP53"), ("A", "BRAF"), ("B", "KRAS"), ("B", "MET")}
    assert covered(bench, "data_cna") == {("A", "TP53"), ("B", "EGFR")}


def test_a_sequenced_sample_without_a_panel_covers_everything(bench):
    load(bench, **{"cases_sequenced.txt": "stable_id: x_1_sequenced\ncase_list_ids: A\tB\tC\n"})
    assert ("C", None) in covered(bench, "mutations")


def test_a_matrix_is_stored_long_and_exported_wide(bench):
    load(bench)
    assert bench.sql("SELECT * FROM data_cna") == [("EGFR", "A", 0), ("EGFR", "B", 2), ("TP53", "A", -2)]
    assert bench.exported("data_cna") == [
        ["Hugo_Symbol", "A", "B"],
        ["EGFR", "0", "2"],
        ["ALK", "", ""],
        ["TP53", "-2", ""],
    ]


def test_a_real_study_comes_back_from_its_archive_cell_for_cell(bench):
    study = Path(os.environ.get("BENCHSIDE_TEST_DATA", "")) / "atlas" / "nsclc_pd1_msk_2018"
    if not study.is_dir():
        pytest.skip("BENCHSIDE_TEST_DATA does not hold atlas/nsclc_pd1_msk_2018")
    bench.load([Path(shutil.make_archive(str(bench.folder / "study"), "gztar", study.parent, study.name))])
    for path in study.glob("data_*.txt"):
        lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
        rows = [["" if cell == "NA" else cell.strip() for cell in row] for row in csv.reader(lines, delimiter="\t")]
        assert bench.exported(path.stem) == rows, path.name
