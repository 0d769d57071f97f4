"""The chart tool leaves the atlas its questions."""

from tests.atlas.conftest import studies  # noqa: F401

from benchside.testing import Chat
from benchside_agents.atlas.agent import agent as atlas
from benchside_agents.code.agent import agent


def test_the_atlas_keeps_what_it_can_read_and_the_rest_is_charted(studies, embedder):  # noqa: F811
    with Chat(atlas, agent, database_url=studies._platform.db.url, embedder=embedder, user="ada") as chat:
        chat.say("List patients in lung over 60")
        for question in ("histogram of age in a1", "plot survival by sex in a1"):
            reply = chat.say(question)
            assert (reply.status, reply.agents) == ("answered", ["atlas"]), reply.text
        assert chat.say("Chart the mean age by sex in a1").agents == ["code"]
        label = chat.say("```python\n[{'decades': row['age'] / 10} for row in a1]\n```").artifacts[0].label
        [chart] = chat.say(f"histogram of decades in {label}").artifacts
        assert (chart.agent, sum(row[2] for row in chart.rows)) == ("code", 134)


def test_those_patients_are_the_rows_that_python_kept(studies, embedder):  # noqa: F811
    with Chat(atlas, agent, database_url=studies._platform.db.url, embedder=embedder, user="ada") as chat:
        chat.say("In GBSG2, list all patients")
        chat.say("```python\n[row for row in a1 if row['age'] >= 60]\n```")
        assert chat.say("Compare survival by hormone therapy in those patients").rows[-1]["Patients"] == 211
