"""Whole conversations, through the real ingress, worker and supervisor."""

import uuid

import pandas as pd
import pytest
from tests.atlas import biopsies

from benchside.platform.protocol import frames
from benchside.platform.store.database import Database
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent
from benchside_agents.results.agent import agent as results


@pytest.fixture
def chat(studies, embedder):
    with Chat(agent, database_url=studies._platform.db.url, embedder=embedder) as chat:
        yield chat


@pytest.fixture(scope="module")
def genomic_url(postgres):
    db = Database(postgres.new_database())
    biopsies.store(db, biopsies.invent())
    biopsies.name_genes(db)
    db.close()
    return db.url


@pytest.fixture
def genomic(genomic_url, embedder):
    with Chat(agent, results, database_url=genomic_url, embedder=embedder, user=uuid.uuid4().hex) as chat:
        yield chat


def count(reply):
    return reply.artifacts[0].rows[0][0]


def mutated(gene):
    return {row["sample"][:3] for row in biopsies.invent()["mutations"] if (row["gene"] or "").upper() == gene}


def patients(**wanted):
    rows = biopsies.invent()["patients"]
    return {r["patient"] for r in rows if all(str(r[key]).lower() == value for key, value in wanted.items())}


def test_a_cohort_is_built_saved_and_used_and_an_unrelated_question_inherits_nothing(genomic):
    smokers = mutated("KRAS") & patients(smoker="true")
    assert count(genomic.say("How many patients have a KRAS mutation?")) == len(mutated("KRAS"))
    assert f"**{len(smokers)}" in genomic.say("Only smokers. Save as kras_smokers").text
    compared = genomic.say("Compare age by LKB1 status").text.replace("\\", "")
    assert "about kras_smokers" in compared
    assert "STK11" in compared
    top = genomic.say("Which genes are most often mutated in them?").artifacts[0].rows[0]
    assert (top[0].upper(), top[1]) == ("KRAS", len(smokers))
    assert "nothing was changed" in genomic.say("Delete the outlier patient").text
    assert count(genomic.say("Unrelated: how many women are in the study?")) == len(patients(sex="female"))
    women = smokers & patients(sex="female")
    assert count(genomic.say("how many women are in kras_smokers?")) == len(women)
    assert count(genomic.say(f"exclude patient {min(women)}")) == len(women) - 1


def test_a_fragment_varies_the_last_question(genomic):
    genomic.say("how many women have a KRAS mutation?")
    assert count(genomic.say("and TP53?")) == len(mutated("TP53") & patients(sex="female"))
    assert count(genomic.say("what about men?")) == len(mutated("TP53") & patients(sex="male"))


def test_cohorts_are_combined_by_name(genomic):
    genomic.say("save the patients with a KRAS mutation as kras")
    genomic.say("make a cohort of men called gents")
    assert f"**{len(mutated('KRAS') - patients(sex='male'))}**" in genomic.say("kras minus gents").text


def test_the_genes_of_a_ranking_can_be_asked_about(genomic):
    genes = [row[0].upper() for row in genomic.say("top 2 mutated genes").artifacts[0].rows]
    expected = set().union(*map(mutated, genes))
    assert count(genomic.say("how many patients have a mutation in those genes?")) == len(expected)


def test_a_near_miss_symbol_is_not_swapped(genomic):
    reply = genomic.say("how many patients have a CDK44 mutation?")
    assert (reply.status, reply.artifacts) == ("needs_input", [])


def test_a_follow_up_keeps_the_rows_and_an_unrelated_question_does_not(chat, files):
    women = files["lung"].query("sex == 2")
    assert count(chat.say("How many women are in lung?")) == len(women)
    assert count(chat.say("How many of those died?")) == women.status.sum()
    assert chat.say("what is their mean age?").rows[0]["mean_age"] == pytest.approx(women[women.status == 1].age.mean())
    assert count(chat.say("Unrelated: how many patients died?")) == 165


def test_those_who_points_at_nothing_earlier(chat, files):
    chat.say("How many women are in lung?")
    assert count(chat.say("Of those who died, how many were men?")) == len(files["lung"].query("status == sex == 1"))


def test_them_with_nothing_before_it_is_not_everyone(chat):
    assert not chat.say("how many of them died?", on="lung").artifacts


def test_two_questions_in_one_message_are_not_merged(chat, files):
    chat.say("how many men are in lung")
    reply = chat.say("How many women are in lung? How many of them died?")
    counts = [card.rows[0][0] for card in reply.artifacts if card.total == 1]
    assert counts == [90, files["lung"].query("sex == 2").status.sum()]


def test_the_user_chooses_among_the_atlases_that_fit(chat, files):
    [question] = chat.say("how many patients are over 60?").cards("question")
    labels = [option.label for option in question.options]
    assert len(labels) == 3
    reply = chat.choose(next(n for n, label in enumerate(labels, 1) if "lung" in label))
    assert count(reply) == (files["lung"].age > 60).sum()


def test_a_picked_atlas_needs_no_naming(chat):
    assert count(chat.say("how many women are there?", on="actg175")) == 368


def test_rows_found_by_sql_can_be_followed_up(chat, files):
    expected = files["lung"].query("age > 75 or ph_ecog > 1")
    assert chat.say("SELECT * FROM lung WHERE age > 75 OR ph_ecog > 1").artifacts[0].total == len(expected)
    assert count(chat.say("how many of them are men?")) == (expected.sex == 1).sum()


def test_sql_with_then_in_it_is_one_request(chat):
    assert chat.say("SELECT sum(CASE WHEN sex = 2 THEN 1 ELSE 0 END) FROM lung").artifacts[0].rows == [[90]]


def test_rows_do_not_carry_over_to_another_atlas(chat):
    chat.say("list women in lung")
    assert not chat.say("how many of those are over 60 in gbsg2?").artifacts


def test_a_made_up_study_is_followed_up_by_its_own_noun(chat):
    chat.say("which trees are irrigated?")
    assert count(chat.say("how many of those trees are russet?")) == 2


def test_survival_is_compared_and_then_narrowed(chat):
    assert "p = 0.0034" in chat.say("In GBSG2, compare survival by hormone therapy").text
    assert "59 patients" in chat.say("only premenopausal women").text


def test_a_comparison_of_survival_is_adjusted_widened_and_cut_back(chat):
    def covariates(text):
        return {row["Covariate"] for row in chat.say(text).rows} - {"Whole model"}

    chat.say("In GBSG2, compare survival by hormone therapy")
    assert covariates("Adjust for age and grade") == {"hormone therapy", "age", "tumour grade"}
    assert covariates("Add tumour size to the model") == {"hormone therapy", "age", "tumour grade", "tumour size"}
    assert covariates("drop grade") == {"hormone therapy", "age", "tumour size"}
    assert covariates("nodes instead of age") == {"hormone therapy", "positive nodes", "tumour size"}


def test_a_ranking_that_is_split_keeps_its_genes(genomic):
    genes = {row[0] for row in genomic.say("the top 2 mutated genes").artifacts[0].rows}
    rows = genomic.say("split by sex").artifacts[0].rows
    assert {row[0] for row in rows} == genes
    women = patients(sex="female")
    assert {row[0]: row[2] for row in rows if str(row[1]).lower() == "female"} == {
        gene: len(mutated(gene.upper()) & women) for gene in genes
    }


def test_a_rate_is_split_at_the_median_of_its_denominator_and_says_so(chat, files):
    study = files["gbsg2"]
    reply = chat.say("In GBSG2, hormone therapy rate for age above vs below the median")
    assert "The median of age is 53, in the 686 patients" in reply.text
    assert [row["out_of"] for row in reply.rows] == [(study.age <= 53).sum(), (study.age > 53).sum()]
    older = study.query("menostat == 'Post'")
    assert f"The median of age is {older.age.median():g}," in chat.say("only postmenopausal women").text


def test_quantiles_and_given_points_make_groups(chat, files):
    def sizes(text):
        return [row["Patients"] for row in chat.say(text).rows[:-1]]

    ages = files["gbsg2"].age
    assert sizes("In GBSG2, survival by age quartiles") == list(pd.qcut(ages, 4).value_counts(sort=False))
    given = pd.cut(ages, [0, 45, 60, 200], right=False)
    assert sizes("split at 45 and 60") == list(given.value_counts(sort=False))
    assert count(chat.say("how many are in the top quartile of age?")) == (ages > ages.quantile(0.75)).sum()


def test_a_group_of_two_conditions_is_set_against_all_who_are_known_not_to_be_in_it(chat, files):
    known = files["lung"].dropna(subset="wt_loss")
    both = known.eval(f"age > {files['lung'].age.median()} and wt_loss >= 10")
    rows = chat.say("In lung, death rate for age above the median and weight loss >= 10 vs the rest").artifacts[0].rows
    assert {row[0]: row[1:3] for row in rows if row[0]} == {
        "yes": [known[both].status.sum(), both.sum()],
        "no": [known[~both].status.sum(), (~both).sum()],
    }


def test_words_that_ask_nothing_change_the_last_call(chat):
    chat.say("In GBSG2, compare survival by hormone therapy")
    assert (
        "Kaplan-Meier analysis of survival (follow-up time) by menopausal" in chat.say("now pre vs postmenopausal").text
    )


def test_those_patients_are_the_rows_that_were_ticked(studies, embedder, files):
    older = files["gbsg2"].query("age >= 60").index
    call = frames.ToolCall(agent="results", tool="select", arguments={"table": {"artifact": "a1"}, "rows": [*older]})
    with Chat(agent, results, database_url=studies._platform.db.url, embedder=embedder) as chat:
        chat.say("In GBSG2, list all patients")
        chat.reply(chat._request(frames.Message, text="Keep these rows", call=call))
        assert chat.say("Compare survival by hormone therapy in those patients").rows[-1]["Patients"] == len(older)


def test_a_listed_column_is_no_filter(chat):
    [table] = chat.say("In GBSG2, list patients with their age, grade and hormone therapy").artifacts
    assert (table.total, table.columns) == (686, ["row_id", "age", "tgrade", "horth"])


def test_a_thread_stays_on_its_atlas(chat):
    chat.say("How many patients are in gbsg2?")
    chat.say("what does cens mean?")
    assert not chat.say("What is the mean weight?").artifacts
    [problem] = chat.say("What is the mean grade?").cards("problem")
    assert "not a quantity" in problem.message
    assert chat.say("What is the mean weight in actg175?").rows


def test_a_follow_up_may_open_with_and_or_break_the_rows_down(chat, files):
    older = files["gbsg2"].query("age > 60")
    chat.say("how many patients in gbsg2 are over 60")
    grades = {row[0]: row[1] for row in chat.say("break them down by grade").artifacts[0].rows}
    assert grades == older.tgrade.value_counts().to_dict()
    assert count(chat.say("and how many of those had hormone therapy?")) == (older.horTh == "yes").sum()
