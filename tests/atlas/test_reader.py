"""The grammar, on made-up files with nothing but headers and values. A reading is checked by its plain words."""

import csv
import random
from dataclasses import replace

import pytest
from tests.atlas import biopsies
from tests.atlas.conftest import context
from tests.atlas.test_questions import proposals, sure

from benchside.data.tables.importing.run import import_files
from benchside.platform.store.database import Database

CLINIC = {
    "gender": "MF",
    "age": range(20, 90),
    "hypertension": [0, 1],
    "horTh": ["yes", "no"],
    "tsize": range(5, 90),
    "wt_loss": range(-5, 30),
    "smoking_status": ["never smoked", "formerly smoked", "smokes"],
    "stage": ["I", "II", "IIIA", "IIIB", "IV"],
    "admitted": [f"20{year}-03-14" for year in range(15, 23)],
    "sbp": range(95, 190),
    "n_infections": range(6),
    "blood_group": ["A+", "A-", "O+"],
    "treatment_arm": ["placebo", "aspirin", "warfarin"],
    "followup_months": range(1, 60),
    "died": [0, 1],
}


@pytest.fixture(scope="module")
def invented(postgres, embedder, tmp_path_factory):
    db, pick, file = Database(postgres.new_database()), random.Random(1), tmp_path_factory.mktemp("raw") / "clinic.csv"
    rows = [[f"S{n:03}", *map(pick.choice, CLINIC.values())] for n in range(200)]
    with file.open("w", newline="") as out:
        csv.writer(out).writerows([["patient_id", *CLINIC], *rows])
    import_files(db, "ada", "clinic", [file])
    biopsies.store(db, biopsies.invent())
    yield context(db, embedder)
    db.close()


def call(ctx, on, text):
    [found] = sure(replace(ctx, on=on), text)
    return found.tool, found.arguments


def written(of):
    """Criteria as "table(column operator values)", with ! for none, ×n for at least n and | for an alternative."""

    def one(criterion):
        filters = ", ".join(
            " ".join(map(str, [f["column"], f["operator"], *f.get("values", [])])) for f in criterion["filters"]
        )
        text = f"{criterion['table']}({filters})" if "table" in criterion else filters
        times = f"×{criterion['at_least']}" if "at_least" in criterion else ""
        return "|" * ("either" in criterion) + "!" * criterion.get("negated", False) + text + times

    return "; ".join(map(one, of.get("where", [])))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How many hypertensive men over 65 died?", "hypertension = 1; gender = M; age > 65; died = 1"),
        ("how many didn't get endocrine therapy", "horth = no"),
        ("n with tumour size of 20 mm or more", "tsize >= 20"),
        ("How many former smokers are there?", "smoking_status = formerly smoked"),
        ("how many have stage III disease", "stage in IIIA IIIB"),
        ("how many were admitted in 2019", "admitted between 2019-01-01 2019-12-31"),
        ("how many have systolic blood pressure 120-139", "sbp between 120 139"),
        ("how many had no hypertension and no hormone therapy", "hypertension = 0; horth = no"),
        ("how many were admitted before March 2020", "admitted < 2020-03-01"),
        (
            "how many were admitted in 2016 or 2019",
            "|admitted between 2016-01-01 2016-12-31; |admitted between 2019-01-01 2019-12-31",
        ),
        ("how many patients lived longer than 2 years", "followup_months > 24"),
        ("how many on aspirin and warfarin combined", "treatment_arm in aspirin warfarin"),
        ("how many have stage I-II", "stage in I II"),
        ("how many have stage II to IV", "stage in II IIIA IIIB IV"),
        ("how many are missing age or tumour size", "|age missing; |tsize missing"),
        ("how many have at least one of hypertension and hormone therapy", "|hypertension = 1; |horth = yes"),
        ("how many had more than 1 but fewer than 5 infections", "n_infections > 1; n_infections < 5"),
        ("how many had no infections", "n_infections = 0"),
        ("how many are blood group A-", "blood_group = A-"),
        ("how many patients are still alive", "died = 0"),
        ("how many died within the first year", "died = 1; followup_months <= 12"),
        ("how many patients are neither male nor over 40", "gender != M; age <= 40"),
        ("how many have hypertension or got placebo", "|hypertension = 1; |treatment_arm = placebo"),
        ("I'm drafting the methods. How many patinets are in their 60s?", "age between 60 69"),
    ],
)
def test_bare_headers_and_values_are_enough(invented, text, expected):
    tool, arguments = call(invented, "clinic", text)
    assert (tool, written(arguments["of"])) == ("summarise", expected)


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("how many patients have a KRAS mutation", "patients", "mutations(gene = KRAS)"),
        ("how many tumours are TP53-mutant", "samples", "mutations(gene = TP53)"),
        ("how many TP53 mutations are there", "mutations", "gene = TP53"),
        ("how many KRAS mutants", "patients", "mutations(gene = KRAS)"),
        (
            "how many are wild type for both KRAS and TP53",
            "patients",
            "!mutations(gene = KRAS); !mutations(gene = TP53)",
        ),
        (
            "count patients with TP53 but not KRAS mutations",
            "patients",
            "mutations(gene = TP53); !mutations(gene = KRAS)",
        ),
        (
            "how many patients have a mutation in KRAS, TP53 or STK11",
            "patients",
            "|mutations(gene = KRAS); |mutations(gene = TP53); |mutations(gene = STK11)",
        ),
        ("how many have more than one TP53 mutation", "patients", "mutations(gene = TP53)×2"),
        ("how many patients have at least 2 samples", "patients", "samples()×2"),
        ("how many patients have multiple samples", "patients", "samples()×2"),
        ("how many patients have no visits", "patients", "!visits()"),
        ("how many patients have no metastasis", "patients", "!samples(site = Metastasis)"),
        ("how many patients have a sample that is not a metastasis", "patients", "samples(site != Metastasis)"),
        ("how many metastases are there", "samples", "site = Metastasis"),
        ("how many samples are from smokers", "samples", "patients(smoker = True)"),
    ],
)
def test_the_unit_and_the_scope_of_not_and_or(invented, text, unit, expected):
    of = call(invented, "biopsies", text)[1]["of"]
    assert (of["table"], written(of).replace("kras", "KRAS")) == (unit, expected)


@pytest.mark.parametrize(
    ("text", "denominator"),
    [
        ("what share of women died", "gender = F"),
        ("Among women, what percentage died?", "gender = F"),
        ("death rate in women", "gender = F"),
        ("what percentage of the deaths were in women", "died = 1"),
        ("what fraction of patients are women who died", ""),
    ],
)
def test_a_share_has_the_denominator_that_was_said(invented, text, denominator):
    arguments = call(invented, "clinic", text)[1]
    assert written(arguments["share_of"]) == denominator
    assert set(written(arguments["of"]).split("; ")) == {"gender = F", "died = 1"}


@pytest.mark.parametrize(
    ("text", "tool", "columns"),
    [
        ("is age related to systolic blood pressure?", "correlate", {"x": "age", "y": "sbp"}),
        ("is age related to hypertension?", "compare", {"value": "age", "by": "hypertension"}),
        ("is stage related to hypertension?", "crosstab", {"rows": "stage", "columns": "hypertension"}),
        ("is stage related to survival?", "survival", {"by": "stage"}),
        ("are women older than men?", "compare", {"value": "age", "by": "gender"}),
        (
            "Do those on aspirin live longer than those on placebo? Log-rank p, please.",
            "survival",
            {"by": "treatment_arm"},
        ),
        ("histogram of tumour size by sex", "distribution", {"value": "tsize", "by": "gender"}),
    ],
)
def test_the_variables_types_choose_the_analysis(invented, text, tool, columns):
    made, arguments = call(invented, "clinic", text)
    assert (made, {part: arguments[part]["column"] for part in columns}) == (tool, columns)


def test_a_hazard_ratio_keeps_its_reference_its_covariates_and_its_population(invented):
    tool, arguments = call(invented, "clinic", "Among men, HR for warfarin vs placebo adjusted for age and stage")
    assert [each["column"] for each in arguments["covariates"]] == ["treatment_arm", "age", "stage"]
    assert (tool, arguments["covariates"][0]["levels"]) == ("cox", ["warfarin", "placebo"])
    assert written(arguments["of"]) == "gender = M"


def test_a_moment_of_survival_is_converted_to_the_columns_unit(invented):
    assert call(invented, "clinic", "2-year survival")[1]["at"] == [24]


@pytest.mark.parametrize(
    ("on", "text"),
    [
        ("clinic", "mean weight"),
        ("clinic", "hazard ratio per 10 years of age"),
        ("clinic", "mean diastolic blood pressure"),
        ("clinic", "how many have hypotension"),
        ("clinic", "how many have tumour size over 2 cm"),
        ("clinic", "how many treated women died"),
        ("clinic", "Among diabetics, how many died?"),
        ("clinic", "when did the patients die?"),
        ("clinic", "are all patients female?"),
        ("clinic", "how many patients fell?"),
        ("clinic", "mean survival"),
        ("clinic", "of those with tumour size recorded, what share are below 35"),
        ("clinic", "median time to hypertension"),
        ("clinic", "how many have type 1 hypertension"),
        ("clinic", "how many died of hypertension"),
        ("clinic", "how many have only hypertension"),
        ("clinic", "how many were treated for hypertension"),
        ("clinic", "how many men over 70 or women over 75"),
        ("clinic", "how many patients without hypertension or with hormone therapy"),
        ("clinic", "how many patients have the maximum tumour size"),
        ("clinic", "how many patients responded"),
        ("clinic", "how many survived 5 years"),
        ("clinic", "how many men are on A"),
        ("clinic", "how many have tumour size of about 20"),
        ("clinic", "how many were under 50 when they died"),
        ("biopsies", "how many patients have a single sample"),
        ("biopsies", "how many genes have more than 20 mutations"),
        ("biopsies", "how many patients have only a KRAS mutation"),
        ("biopsies", "how many patients have a KRAS mutation in a metastasis"),
        ("biopsies", "how many patients have KRAS and TP53 mutations in the same sample"),
        ("biopsies", "how many patients have KRAS mutations in all their samples"),
        ("clinic", "median progression-free survival"),
        ("clinic", "how many men have hypertension and died or got placebo"),
        ("biopsies", "how many patients have KRAS, TP53 mutations"),
        ("biopsies", "how many patients are KRAS positive"),
        ("biopsies", "how many patients have KRAS expression"),
        ("biopsies", "how many mutations do KRAS-mutant patients have"),
    ],
)
def test_what_could_change_the_answer_is_never_passed_over(invented, on, text):
    assert [p.says for p in sure(replace(invented, on=on), text)] == []


def test_any_jumble_of_words_is_read_without_a_fault(invented):
    words = (
        "how many share of mean median top 3 oldest most by and or not without vs than between over 60 months % in "
        "patients samples mutations genes KRAS wild-type status women died stage II age sbp missing survival cox "
        "those only rest both first plot compare , ? - a year admitted 2019 exactly infections"
    )
    pick = random.Random(1)
    texts = [" ".join(pick.choices(words.split(), k=pick.randint(1, 9))) for _ in range(400)]
    assert all(proposal.says for text in texts for proposal in proposals(invented, text))


def test_any_jumble_of_phrases_is_read_without_a_fault(invented):
    phrases = (
        "how many patients;compare age;only;with and without a TP53 mutation;in KRAS-mutant samples;vs the rest;"
        "did and didn't;(log-rank);between 3 and 9;by sex;with or without;just"
    )
    pick = random.Random(2)
    texts = [" ".join(pick.sample(phrases.split(";"), pick.randint(2, 5))) for _ in range(150)]
    assert all(proposal.says for text in texts for proposal in proposals(invented, text))
