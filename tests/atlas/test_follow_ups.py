"""What the agent makes of a reference, once the supervisor has found the table that it means."""

import pytest
from tests.atlas.test_questions import ask

from benchside import Context, Entity, EntitySet, Problem, Ref
from benchside.protocol.cards import ArtifactCard
from benchside.reader.clause import Clause, Reference
from benchside_agents.atlas.agent import agent


class After(Context):
    """A thread whose one result is the rows behind an answer."""

    def __init__(self, ctx, answer):
        super().__init__(ctx._platform, ctx.user)
        self.table = answer.artifacts[-1]

    def artifact(self, ref):
        return ArtifactCard(id="1", kind="table", label="a1", title="", agent="atlas", entities=self.table.entities)

    def entities(self, ref):
        [column] = self.table.entities
        members = tuple(Entity(str(row[0]), None) for row in self.table.rows)
        return EntitySet(column.type, column.namespace, members, "the rows in a1")

    def follow(self, text):
        clause = Clause(text)
        [span] = clause.find(["those", "their"])
        clause.reference = Reference(span, Ref(artifact="a1"), self.table.entities[0].type, "the rows in a1", "1")
        [proposal] = agent._proposer(self, clause)
        assert (proposal.unread(clause), proposal.doubt) == ([], "")
        tool = agent.tools[proposal.tool]
        return tool(self, **tool.check(proposal.arguments))


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        ("how many women are in lung", "how many of those died?", 53),
        ("how many women are in lung", "how many of those are over 100?", 0),
        ("list patients in lung over 100", "how many of those died?", 0),
        ("SELECT * FROM lung WHERE sex = 1", "how many of those died?", 112),
        ("which trees are irrigated?", "how many of those are russet?", 2),
        ("which trees are irrigated?", "what is their max trunk girth?", 41),
    ],
)
def test_those_means_the_earlier_rows(studies, first, then, expected):
    [row] = After(studies, ask(studies, first)).follow(then).artifacts[0].rows
    assert expected in row


def test_row_numbers_of_one_study_are_not_looked_up_in_another(studies):
    with pytest.raises(Problem, match="carry over only within"):
        After(studies, ask(studies, "list women in lung")).follow("how many of those are over 60 in gbsg2?")
