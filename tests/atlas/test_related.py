"""Names, shares, rankings, cohorts and free SQL over a study of related tables."""

import uuid
from dataclasses import replace

import pytest
from tests.atlas.biopsies import call, has, invent, name_genes, records, store
from tests.atlas.conftest import context

from benchside import Answer, Ask, Problem, Ref
from benchside.data.tables import cohorts, versions
from benchside.data.tables.layout import Atlas
from benchside.platform.store import artifacts
from benchside.platform.store.database import Database
from benchside.thread import LastCall
from benchside_agents.atlas import briefing, focus
from benchside_agents.atlas.query import grounding

ROWS = invent()
PATIENTS = {row["patient"]: row for row in ROWS["patients"]}
WOMEN = {key for key, row in PATIENTS.items() if row["sex"] in ("Female", "FEMALE")}
SMOKERS = {key for key, row in PATIENTS.items() if row["smoker"]}


def mutated(gene):
    return {row["sample"][:3] for row in ROWS["mutations"] if (row["gene"] or "").upper() == gene}


@pytest.fixture(scope="module")
def db(postgres):
    db = Database(postgres.new_database())
    store(db, ROWS)
    name_genes(db)
    yield db
    db.close()


@pytest.fixture
def ctx(db):
    """A new user in a new thread."""
    user, thread = uuid.uuid4().hex, str(uuid.uuid4())
    db.all("INSERT INTO threads (id, owner, title) VALUES (%s, %s, '')", [thread, user])
    return replace(context(db), user=user, thread=thread, agent="atlas")


def show(ctx, answer):
    """Store the tables and the thread's state, as the supervisor would."""
    labels = []
    with ctx._platform.db.transaction() as tx:
        for table in answer.artifacts:
            card = artifacts.write_content(tx, None, ctx.thread, str(uuid.uuid4()), "atlas", table)
            artifacts.register(tx, ctx.thread, str(uuid.uuid4()), card, table, "")
            labels.append(card.label)
    told = {part: ctx._remembered[part] for part in ("on", "about")}
    ctx._state.subject = "atlas"
    ctx._state.calls["atlas"] = LastCall(agent="atlas", tool="", arguments={}, results=labels, **told)


def save(ctx, name, *criteria, **more):
    return call(replace(ctx, key=str(uuid.uuid4())), "save_cohort", name=name, of={"where": list(criteria), **more})


def count(ctx, *criteria, **more):
    return call(ctx, "summarise", of={"where": list(criteria), **more})


@pytest.mark.parametrize(
    ("typed", "gene", "note"),
    [("LKB1", "STK11", "LKB1 is STK11."), ("KMT2D", "MLL2", "KMT2D is recorded here as MLL2."), ("tp53", "TP53", None)],
)
def test_an_alias_is_stated_and_a_present_value_wins(ctx, typed, gene, note):
    answer = count(replace(ctx, on="biopsies"), has("gene", typed))
    assert records(answer)[0]["patients"] == len(mutated(gene))
    assert [said for said in answer.notes if said.lower().startswith(typed.lower())] == ([note] if note else [])


@pytest.mark.parametrize(("typed", "offered"), [("RAS1", {"KRAS", "RASA1"}), ("CDK44", {"CDK4"})])
def test_an_ambiguous_alias_or_a_near_symbol_is_asked(ctx, typed, offered):
    asked = count(ctx, has("gene", typed))
    assert set(asked.choices) == offered
    assert min(offered) in call(ctx, "summarise", **asked.choices[min(offered)]).reading


def test_a_study_that_mixes_two_names_for_a_gene_says_so(ctx, db):
    renamed = {**ROWS["mutations"][0], "gene": "KMT2D"}
    store(db, {**ROWS, "mutations": [*ROWS["mutations"], renamed]}, "mixed", owner=ctx.user, visibility="private")
    assert "also has MLL2" in count(ctx, has("gene", "KMT2D"), atlas="mixed").text
    assert "also has" not in count(ctx, has("gene", "KMT2D", "MLL2"), atlas="mixed").text


def test_a_covered_gene_is_a_true_zero_and_an_uncovered_one_gets_no_number(ctx):
    profiled = {row["patient"] for row in ROWS["samples"] if row["panel"]}
    [row] = records(count(ctx, has("gene", "CDK4")))
    assert (row["patients"], row["out_of"], row["unknown"]) == (0, len(profiled), len(PATIENTS) - len(profiled))
    assert "unknown, not wild type" in count(ctx, has("gene", "TTN", negated=True)).question


def test_an_absent_value_is_reported_beside_those_present(ctx):
    assert "“Liver” is absent from site" in count(ctx, has("site", "Liver")).question
    assert "“Liver” is absent from site" in count(ctx, has("site", "Liver", "Metastasis")).text


def test_a_share_is_of_its_denominator(ctx):
    answer = call(ctx, "summarise", of={"where": [has("smoker", True)]}, share_of={"where": [has("sex", "female")]})
    known = {key for key in WOMEN if PATIENTS[key]["smoker"] is not None}
    [row] = records(answer)
    assert (row["patients"], row["out_of"], row["unknown"]) == (len(WOMEN & SMOKERS), len(known), len(WOMEN - known))
    show(ctx, Answer(""))
    assert len(focus.current(ctx).where) == 2


def test_shares_within_groups_rank_by_share(ctx):
    answer = call(ctx, "summarise", of={"where": [has("smoker", True)]}, share_of={}, by=[{"column": "age"}], top=1)
    shares = {}
    for row in (row for row in PATIENTS.values() if row["age"] and row["smoker"] is not None):
        shares.setdefault(row["age"], []).append(row["smoker"])
    shares = {age: sum(each) / len(each) for age, each in shares.items()}
    assert {row["age"] for row in records(answer)} == {
        a for a, share in shares.items() if share == max(shares.values())
    }


def test_a_quantity_is_cut_into_ordered_groups(ctx):
    ages = [row["age"] for row in PATIENTS.values() if row["age"]]
    rows = records(call(ctx, "summarise", of={}, by=[{"column": "age", "cut": [70, 55]}]))
    assert [(row["age"], row["patients"]) for row in rows] == [
        ("under 55", sum(age < 55 for age in ages)),
        ("55 to under 70", sum(55 <= age < 70 for age in ages)),
        ("70 or more", sum(age >= 70 for age in ages)),
        (None, len(PATIENTS) - len(ages)),
    ]


def test_a_mean_over_patients_of_what_their_samples_measure_is_asked(ctx):
    mean = [{"function": "mean", "column": "purity"}]
    [choice] = call(ctx, "summarise", of={}, statistics=mean).choices.values()
    purities = [row["purity"] for row in ROWS["samples"] if row["purity"]]
    [row] = records(call(ctx, "summarise", statistics=mean, **choice))
    assert row["mean_purity"] == pytest.approx(sum(purities) / len(purities))


def test_sums_and_distinct_counts_take_every_child_row(ctx):
    wanted = [{"function": "sum", "column": "dose"}, {"function": "distinct", "column": "gene"}]
    [row] = records(call(ctx, "summarise", of={}, statistics=wanted))
    assert (row["sum_dose"], row["distinct_gene"]) == (sum(visit["dose"] or 0 for visit in ROWS["visits"]), 4)


def test_them_is_the_last_answer_for_this_agent_and_for_others(ctx):
    assert focus.current(ctx) is None
    show(ctx, count(ctx, has("gene", "KRAS")))
    assert {member.id for member in ctx.entities(Ref(artifact="a2")).members} == mutated("KRAS")
    show(ctx, call(ctx, "summarise", of=focus.current(ctx).model_dump(), by=[{"column": "gene"}]))
    assert [gene.name.upper() for gene in ctx.entities(Ref(artifact="a3", top=1)).members] == ["KRAS"]
    by_reference = {"filters": [{"column": "gene", "operator": "in", "ref": {"artifact": "a3", "top": 1}}]}
    assert records(count(ctx, by_reference))[0]["patients"] == len(mutated("KRAS"))
    samples = [row for row in ROWS["samples"] if row["patient"] in mutated("KRAS")]
    assert records(count(ctx, table="samples", among={"artifact": "a2"})) == [{"samples": len(samples)}]


def test_them_after_a_ranking_is_only_those_listed_with_their_ties(ctx):
    show(ctx, call(ctx, "list_rows", of={}, sort={"column": "age"}, descending=True, top=1))
    oldest = sum(row["age"] == 80 for row in PATIENTS.values())
    assert records(call(ctx, "summarise", of=focus.current(ctx).model_dump())) == [{"patients": oldest}]


def test_a_cohort_keeps_the_count_after_each_filter_and_is_private(ctx, db):
    answer = save(ctx, "kras_smokers", has("gene", "KRAS"), has("smoker", True))
    members = mutated("KRAS") & SMOKERS
    assert [row["patients"] for row in records(answer)] == [len(PATIENTS), len(mutated("KRAS")), len(members)]
    assert set(cohorts.members(db, ctx.user, "KRAS_smokers")) == members
    show(ctx, Answer(""))
    assert focus.current(ctx).cohort == "kras_smokers"
    assert records(count(replace(ctx, thread=""), cohort="kras_smokers")) == [{"patients": len(members)}]
    with pytest.raises(Problem, match="no cohort called"):
        count(replace(ctx, user="bo"), cohort="kras_smokers")


def test_a_cohort_is_saved_once_and_never_overwritten(ctx, db):
    save(ctx, "x", has("smoker", True))
    save(ctx, "x", has("smoker", True))
    with pytest.raises(Problem, match="never changes"):
        save(ctx, "X", has("smoker", False))
    assert [row["members"] for row in records(call(ctx, "list_cohorts"))] == [len(SMOKERS)]
    save(ctx, "x", has("smoker", True))
    show(ctx, Answer(""))
    show(ctx, call(ctx, "delete_cohort", name="x"))
    assert (cohorts.owned(db, ctx.user), focus.current(ctx)) == ([], None)


def test_cohorts_are_compared_combined_and_grouped_by(ctx, db):
    save(ctx, "women", has("sex", "female"))
    save(ctx, "smokers", has("smoker", True))
    both = ["women", "smokers"]
    assert records(call(ctx, "compare_cohorts", cohorts=both))[0]["in_both"] == len(WOMEN & SMOKERS)
    for operation, members in {"and": WOMEN & SMOKERS, "or": WOMEN | SMOKERS, "minus": WOMEN - SMOKERS}.items():
        call(ctx, "combine_cohorts", operation=operation, cohorts=both, name=operation)
        assert set(cohorts.members(db, ctx.user, operation)) == members
    groups = {r["cohort"]: r["patients"] for r in records(call(ctx, "summarise", of={}, by=[{"cohorts": both}]))}
    assert (groups["women"], groups["women and smokers"]) == (len(WOMEN - SMOKERS), len(WOMEN & SMOKERS))


def test_a_cohort_stays_frozen_in_a_new_version(ctx, db):
    private = {"name": "mine", "owner": ctx.user, "visibility": "private"}
    store(db, ROWS, **private)
    save(ctx, "smokers", has("smoker", True), atlas="mine")
    store(db, invent(seed=2, size=30), version="2", **private)
    left = sum(key < "P30" for key in SMOKERS)
    answer = count(ctx, cohort="smokers")
    assert records(answer) == [{"patients": left}]
    assert f"Of its {len(SMOKERS)} patients, {left} are still in version 2" in answer.text
    assert records(call(ctx, "list_cohorts"))[0]["still there"] == left


def test_a_cohort_follows_its_atlas_to_a_new_name(ctx, db):
    store(db, ROWS, name="before", owner=ctx.user, visibility="private")
    save(ctx, "smokers", has("smoker", True), atlas="before")
    versions.change(db, ctx.user, "before", lambda draft: setattr(draft.source, "name", "after"))
    assert records(count(ctx, cohort="smokers", atlas="after")) == [{"patients": len(SMOKERS)}]


def test_deleting_a_patient_is_declined_with_an_offer_to_exclude(ctx):
    save(ctx, "smokers", has("smoker", True))
    show(ctx, Answer(""))
    asked = call(ctx, "decline", request="change")
    assert isinstance(asked, Ask)
    assert "exclude a patient from the cohort smokers" in asked.question


@pytest.mark.parametrize(
    ("sql", "expected", "note"),
    [
        ("SELECT count(*) FROM patient WHERE patient.smoker", len(SMOKERS), "table patient as patients"),
        ('SELECT count(*) FROM patients WHERE "Smoker"', len(SMOKERS), "column Smoker as smoker"),
        ("SELECT count(*) /* é */ FROM patients p WHERE p.smokre", len(SMOKERS), "column smokre as smoker"),
        ("SELECT count(*) FROM patients WHERE sex = 'female'", len(WOMEN), "Matched 'female'"),
        ("SELECT count(*) FROM patients WHERE sex IN ('Female')", len(WOMEN), "FEMALE"),
        ("SELECT count(*) FROM patients WHERE NOT sex <> 'Female'", len(WOMEN), "FEMALE"),
    ],
)
def test_slips_in_sql_are_mended_and_stated(ctx, sql, expected, note):
    answer = call(ctx, "run_sql", sql=sql)
    assert records(answer) == [{"count": expected}]
    assert note in " ".join(answer.notes)


def test_sql_is_not_mended_into_another_meaning(ctx):
    with pytest.raises(Problem, match="patients has patient, sex"):
        call(ctx, "run_sql", sql="SELECT sax FROM patients")
    answer = call(ctx, "run_sql", sql="SELECT count(*) FROM mutations WHERE gene = 'KRAS2'")
    assert records(answer) == [{"count": 0}]
    assert "“KRAS2” does not occur" in answer.text


@pytest.mark.parametrize(
    ("selected", "warned"),
    [("count(*)", True), ("avg(age)", True), ("count(DISTINCT patient)", False), ("avg(purity)", False)],
)
def test_a_join_that_may_inflate_a_number_is_warned_of(ctx, selected, warned):
    answer = call(ctx, "run_sql", sql=f"SELECT {selected} FROM patients JOIN samples USING (patient)")
    assert ("may repeat a patient" in answer.text) == warned


def test_a_briefing_shows_joins_and_stays_small(ctx):
    [atlas] = grounding.atlases(ctx)
    columns = [{"name": f"marker_{n}", "type": "number", "description": "word " * 40} for n in range(1500)]
    wide = Atlas(
        atlas.source.model_copy(update={"name": "wide", "layout": {"tables": [{"name": "t", "columns": columns}]}})
    )
    text = briefing.of([wide, atlas], [], None, False)
    assert len(text) < briefing.MOST_CHARACTERS + 1000
    assert all(part in text for part in ("sample -> samples", "Metastasis", "marker_400,"))
