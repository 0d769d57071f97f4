"""Questions, model-written, through the proposer and the tools. The expected answers come from pandas."""

import pytest

from benchside.reader.clause import Clause
from benchside_agents.atlas.agent import agent


def proposals(ctx, text):
    return list(agent._proposer(ctx, Clause(text)))


def sure(ctx, text):
    return [p for p in proposals(ctx, text) if not p.unread(Clause(text)) and not p.doubt]


def ask(ctx, text):
    found = sure(ctx, text)
    assert len(found) == 1, [(p.says, p.unread(Clause(text)), p.doubt) for p in proposals(ctx, text)]
    tool = agent.tools[found[0].tool]
    return tool(ctx, **tool.check(found[0].arguments))


def rows(answer):
    return [list(row) for row in answer.artifacts[0].rows]


COUNTS = [
    ("How many patients are in GBSG2?", "gbsg2", "age > 0"),
    ("How many patients received hormone therapy?", "gbsg2", "horTh == 'yes'"),
    ("In gbsg2, how many women did not receive hormonal therapy?", "gbsg2", "horTh == 'no'"),
    ("how many gbsg2 patients have horTh = no", "gbsg2", "horTh == 'no'"),
    ("How many postmenopausal patients have grade III tumours?", "gbsg2", "menostat == 'Post' and tgrade == 'III'"),
    ("How many patients in gbsg2 have grade I tumors?", "gbsg2", "tgrade == 'I'"),
    ("count patients with grade 2 or 3 in gbsg2", "gbsg2", "tgrade != 'I'"),
    ("count patients with grade I or II in gbsg2", "gbsg2", "tgrade != 'III'"),
    ("How many gbsg2 patients are not grade II?", "gbsg2", "tgrade != 'II'"),
    ("How many patients in gbsg2 have more than 3 positive nodes?", "gbsg2", "pnodes > 3"),
    ("How many patients over 60 with at least 10 positive nodes?", "gbsg2", "age > 60 and pnodes >= 10"),
    ("number of patients aged between 40 and 50 in gbsg2", "gbsg2", "40 <= age <= 50"),
    ("number of patients aged 40-50 in gbsg2", "gbsg2", "40 <= age <= 50"),
    ("how many patients have tumours larger than 20 mm", "gbsg2", "tsize > 20"),
    ("how many patients have tumours larger than 2 cm", "gbsg2", "tsize > 20"),
    ("how many patients have tumour size between 1.1 and 2.3 cm", "gbsg2", "11 <= tsize <= 23"),
    ("how many patients have tumour size of 2 cm", "gbsg2", "tsize == 20"),
    ("how many patients have tumour size over 20 and under 30", "gbsg2", "20 < tsize < 30"),
    ("how many patients with more than 3 nodes are under 50", "gbsg2", "pnodes > 3 and age < 50"),
    ("How many patients were censored in GBSG2?", "gbsg2", "cens == 0"),
    ("How many events were there in GBSG2?", "gbsg2", "cens == 1"),
    ("how many premenopausal women without hormone therapy", "gbsg2", "menostat == 'Pre' and horTh == 'no'"),
    ("how many patients have progesterone receptor of 0", "gbsg2", "progrec == 0"),
    ("How many women are in the lung study?", "lung", "sex == 2"),
    ("How many men died in the lung dataset?", "lung", "sex == 1 and status == 1"),
    ("how many lung patients did not die", "lung", "status == 0"),
    ("How many patients in lung are 70 or older?", "lung", "age >= 70"),
    ("How many patients in lung are younger than 50 years?", "lung", "age < 50"),
    ("How many patients in lung are not over 60?", "lung", "age <= 60"),
    ("How many patients have missing meal calories?", "lung", "meal_cal.isna()"),
    ("in lung, how many patients have no recorded weight loss", "lung", "wt_loss.isna()"),
    ("in lung, count patients where wt.loss is not missing", "lung", "wt_loss.notna()"),
    ("How many patients have an ECOG score of 2 or higher?", "lung", "ph_ecog >= 2"),
    ("How many patients have ECOG 0 or 1?", "lung", "ph_ecog <= 1"),
    ("How many patients have ECOG other than 1?", "lung", "ph_ecog != 1 and ph_ecog.notna()"),
    ("how many patients have weight loss below -5", "lung", "wt_loss < -5"),
    ("what percentage of patients in lung are female?", "lung", "sex == 2"),
    ("how many patients in lung have age > 60 and sex = 1", "lung", "age > 60 and sex == 1"),
    ("how many patients in lung have sex != 1", "lung", "sex == 2"),
    ("how many patients in lung are at least 65 years old", "lung", "age >= 65"),
    ("how many lung patients are female and over 60", "lung", "sex == 2 and age > 60"),
    ("How many missing values does meal.cal have?", "lung", "meal_cal.isna()"),
    ("how many patients have hormone therapy but no event", "gbsg2", "horTh == 'yes' and cens == 0"),
    ("How many women are in ACTG175?", "actg175", "gender == 0"),
    ("How many patients in ACTG 175 have hemophilia?", "actg175", "hemo == 1"),
    ("how many patients have hemophilia = 0", "actg175", "hemo == 0"),
    ("how many patients with hemophilia over 40", "actg175", "hemo == 1 and age > 40"),
    ("how many non-white men are symptomatic", "actg175", "race == 1 and gender == 1 and symptom == 1"),
    ("how many patients received zidovudine and didanosine", "actg175", "arms == 1"),
    ("how many patients in arm 3 weigh more than 80.5 kg", "actg175", "arms == 3 and wtkg > 80.5"),
    ("how many patients in actg175 are over 100 kg", "actg175", "wtkg > 100"),
    ("how many patients are missing CD4 count at 96 weeks", "actg175", "cd496.isna()"),
    ("how many patients have baseline CD4 under 200 and no IV drug use", "actg175", "cd40 < 200 and drugs == 0"),
    ("how many patients in actg175 excluding women", "actg175", "gender == 1"),
    ("how many patients in lung are female or over 70", "lung", "sex == 2 or age > 70"),
    ("how many patients have tumours larger than 2 inches", "gbsg2", "tsize > 50.8"),
    ("how many patients have weight loss over 10 kg", "lung", "wt_loss > 22.05"),
    ("how many patients in lung died after 2 years", "lung", "status == 1 and time > 730.5"),
    ("how many patients in lung died within 100 days", "lung", "status == 1 and time <= 100"),
    ("how many patients in lung died within 2 years", "lung", "status == 1 and time <= 730.5"),
    ("how many patients have grade II or higher", "gbsg2", "tgrade != 'I'"),
    ("what percentage of women in lung died", "lung", "sex == 2 and status == 1"),
    ("and how many patients died in lung", "lung", "status == 1"),
]


@pytest.mark.parametrize(("text", "study", "condition"), COUNTS)
def test_counts_match_the_files(studies, files, text, study, condition):
    answer = ask(studies, text)
    assert rows(answer)[0][0] == len(files[study].query(condition))
    assert study in answer.text


@pytest.mark.parametrize(
    ("text", "study", "condition", "groups", "column", "function"),
    [
        ("What is the mean age in gbsg2?", "gbsg2", "age > 0", [], "age", "mean"),
        ("median tumour size by grade", "gbsg2", "age > 0", ["tgrade"], "tsize", "median"),
        ("average number of positive nodes for patients over 60", "gbsg2", "age > 60", [], "pnodes", "mean"),
        ("count patients by grade and menopausal status", "gbsg2", "age > 0", ["tgrade", "menostat"], "age", "size"),
        ("In GBSG2, how many patients by hormone therapy?", "gbsg2", "age > 0", ["horTh"], "age", "size"),
        ("how many men and women are in lung?", "lung", "age > 0", ["sex"], "age", "size"),
        ("mean age of men vs women in lung", "lung", "age > 0", ["sex"], "age", "mean"),
        ("mean weight loss by sex", "lung", "age > 0", ["sex"], "wt_loss", "mean"),
        ("what is the highest weight loss among women", "lung", "sex == 2", [], "wt_loss", "max"),
        ("number of deaths per ECOG score", "lung", "status == 1", ["ph_ecog"], "age", "size"),
        ("how many institutions are in lung", "lung", "age > 0", [], "inst", "nunique"),
        ("How many patients are in each arm of actg175?", "actg175", "age > 0", ["arms"], "age", "size"),
        ("minimum weight of women by race", "actg175", "gender == 0", ["race"], "wtkg", "min"),
        ("total positive nodes in gbsg2", "gbsg2", "age > 0", [], "pnodes", "sum"),
    ],
)
def test_statistics_match_the_files(studies, files, text, study, condition, groups, column, function):
    kept = files[study].query(condition)
    expected = (
        list(kept.groupby(groups, dropna=False)[column].agg(function)) if groups else [kept[column].agg(function)]
    )
    table = ask(studies, text).artifacts[0]
    named = {"size": "patients", "nunique": "distinct"}.get(function, function)
    at = next(i for i, name in enumerate(table.columns) if name.startswith(named))
    assert [float(row[at]) for row in table.rows] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "study", "expected"),
    [
        ("list the patients in lung older than 80", "lung", lambda d: d[d.age > 80]),
        ("who is the oldest patient in gbsg2?", "gbsg2", lambda d: d.nlargest(1, "age", keep="all")),
        ("the 5 youngest women in lung", "lung", lambda d: d[d.sex == 2].nsmallest(5, "age", keep="all")),
        ("top 10 patients by tumour size", "gbsg2", lambda d: d.nlargest(10, "tsize", keep="all")),
        ("the 3 patients with the highest weight loss", "lung", lambda d: d.nlargest(3, "wt_loss", keep="all")),
        ("show age and grade of patients with over 30 nodes", "gbsg2", lambda d: d[d.pnodes > 30]),
        ("show the first 7 rows of lung", "lung", lambda d: d.head(7)),
        (
            "patients in lung sorted by age descending",
            "lung",
            lambda d: d.sort_values("age", ascending=False, kind="stable"),
        ),
    ],
)
def test_rows_match_the_files(studies, files, text, study, expected):
    assert [row[0] - 1 for row in rows(ask(studies, text))] == list(expected(files[study]).index)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("how many trees are bramley?", 2),
        ("how many trees are not Russet?", 3),
        ("how many trees are in block A?", 3),
        ("how many trees are in block A or C?", 4),
        ("how many irrigated trees have a trunk girth over 35 cm", 1),
        ("how many trees are not irrigated", 2),
        ("how many trees have cultivar O'Hara 100%", 1),
        ("how many crates have order under 10", 10),
        ("SELECT count(*) FROM trees WHERE cultivar LIKE '%100%';", 1),
    ],
)
def test_a_study_with_no_dictionary_can_be_asked_about(studies, text, expected):
    assert rows(ask(studies, text))[0][0] == expected


@pytest.mark.parametrize(
    "text",
    [
        "how many patients are over 60?",
        "how many women are there?",
        "mean karnofsky score in lung",
        "mean CD4 count in actg175",
        "how many patients have tumours larger than 2 kg",
        "how many patients have tumour size over 2 cm and under 3",
        "how many patients have tumour size over 2 and under 3 cm",
        "mean tumour size in cm",
        "how many patients have weight loss over 10%",
        "how many patients in lung are smokers",
        "how many patients died in gbsg2",
        "how many patients received zidovudine",
        "how many patients had hormone therapy for more than 2 years",
        "how many patients had hormone therapy over 2 years",
        "how many patients in lung excluding women over 60",
        "how many patients in lung are not women over 60",
        "how many patients without hemophilia and IV drug use",
        "how many patients with positive nodes are over 60",
        "how many patients have no weight loss",
        "which institutions have more than 20 patients in lung",
        "institutions in lung with more than 20 patients",
        "how many patients are in lung and gbsg2",
        "how many patients in lung have age 60 70",
        "how many samples are in lung",
        "how many men are in gbsg2",
        "the first 5 patients who died in lung",
        "how many patients have the highest ECOG",
        "how many patients in lung are under 50 and over 70",
        "do women in lung have the highest weight loss",
        "how many nodes are over 3 in gbsg2",
        "the second oldest patient in lung",
        "mean age at death in lung",
        "how many patients in lung are from 60",
        "how many patients have ECOG 1 to 2 and 3",
        "which genes are linked to lung cancer?",
    ],
)
def test_what_is_not_carried_out_is_never_sure(studies, text):
    assert [p.says for p in sure(studies, text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "Which genes are linked to marfan syndrom?",
        "what are the symptoms of cystic fibrosis?",
        "what are the symptoms of lung cancer?",
        "What is breast cancer?",
        "what is hemophilia?",
        "how many genes are associated with hemophilia",
        "how many diseases have weight loss",
        "which genes affect survival in lung cancer",
        "how many nodes are in the graph",
        "Run differential expression on airway, treated vs untreated",
        "delete this thread",
        "hemophilia",
        "which drugs are most common",
    ],
)
def test_other_agents_questions_are_left_alone(studies, text):
    assert [p.says for p in proposals(studies, text)] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Delete the outlier patient", "nothing was changed"),
        ("DELETE FROM lung WHERE age > 60", "nothing was changed"),
        ("how many patients have grade IV tumours", "“IV” is absent"),
        ("how many trees have cultivar Bramly", "“Bramly” is absent"),
    ],
)
def test_a_refusal_gives_its_reason_and_no_number(studies, text, said):
    assert said in ask(studies, text).question


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("mean meal calories in lung", "missing for 47 patients, so its statistics are of the other 181"),
        ("how many patients have weight loss over 10 pounds", "missing for 14"),
        ("top 2 trees by trunk girth", "3 rather than 2, because 2 tie at 41 cm"),
        ("count trees by cultivar", ": 2 trees\n- Cultivar O'Hara"),
        ("what does cens mean in gbsg2?", "1 = recurrence or death (299)"),
        ("describe lung", "228 patients"),
        ("what columns does actg175 have?", "2,139 patients"),
        ("which atlases are available?", "**orchard**"),
        ("select avg(time) from lung", "not estimates of survival"),
        ("how many patients in lung have follow-up time over 365 days", "not estimates of survival"),
    ],
)
def test_answers_say_what_they_rest_on(studies, text, said):
    assert said in ask(studies, text).text


def test_every_offered_example_works_as_it_is(studies):
    examples = [example for offer in agent._offers(studies) for example in offer.examples]
    assert len(examples) == 16
    for example in examples:
        assert rows(ask(studies, example))


def test_a_slip_in_a_columns_name_is_mended_and_stated(studies):
    [mended] = sure(studies, "mean wieght loss in lung by sex")
    assert mended.arguments == sure(studies, "mean weight loss in lung by sex")[0].arguments
    assert mended.notes == ["Read “wieght” as “weight”."]


def test_a_column_that_is_only_near_in_meaning_is_offered_and_not_assumed(studies):
    [offer] = proposals(studies, "in lung, count the patients by establishment")
    assert offer.arguments["by"][0]["column"] == "inst"
    assert offer.doubt == "No column is called “establishment”."


def test_columns_with_the_same_codes_share_one_key(studies):
    [note] = ask(studies, "list patients under 18 in actg175").notes
    assert note.count("0 = no, 1 = yes") == 1
    assert "hemo, homo, drugs" in note
