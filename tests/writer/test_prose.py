"""What a model may write into a document."""

from tests.writer.reading import opened

from benchside.testing import ScriptedModel, call, output, say

FOR_GROWERS = "Sum it up for growers, on a page"


def plan(*steps):
    drafts = [{"name": name, "agent": agent, "task": name, "needs": needs} for name, agent, *needs in steps]
    return output({"kind": "steps", "steps": drafts})


def brief(text, **more):
    return call("brief", summary={"paragraphs": [text], "audience": "growers", **more})


def test_an_unsupported_number_goes_back_to_the_model_and_never_reaches_the_document(start):
    steps = [
        plan(("write", "writer")),
        brief("The harvest is in. Bramley gave 530 kg."),
        brief("Bramley gave 412.5 kg.", title="A harvest of 999 kg"),
        brief("Bramley gave 412.5 kg, and Russet 33 kg."),
        say("Done."),
    ]
    with ScriptedModel(*steps) as model:
        chat = start(model=model)
        chat.say("Weigh the harvest")
        reply = chat.say(FOR_GROWERS)
        assert "530 in" in str(model.requests[2].body)
    [_] = reply.artifacts
    for text in (opened(chat, reply).text, reply.text):
        assert "Bramley gave 412.5 kg, and Russet 33 kg." in text and "written by a language model" in text
        assert "530" not in text and "999" not in text
    assert "Summary for growers" in opened(chat, reply).text


def test_a_planned_brief_is_written_though_a_step_that_it_needed_failed(start):
    steps = [
        plan(("weigh", "orchard"), ("frost", "orchard", "weigh"), ("write", "writer", "weigh", "frost")),
        call("harvest"),
        say("Done."),
        call("cannot_do", reason="It is off."),
        brief("Bramley gave 412.5 kg."),
        say("Done."),
        say(""),
    ]
    with ScriptedModel(*steps) as model:
        chat = start(model=model, config={"max_rounds": 1})
        text = opened(chat, chat.say(FOR_GROWERS)).text
    assert "Incomplete. The orchard agent gave no result for “frost”" in text and "Bramley gave 412.5" in text


def test_private_rows_do_not_reach_the_writers_model(start):
    with ScriptedModel(plan(("write", "writer")), call("brief"), say("Done.")) as model:
        chat = start(model=model, config={"private_rows": True})
        chat.say("Weigh the harvest")
        assert "Bramley" in opened(chat, chat.say(FOR_GROWERS)).text
        assert "Columns: variety" in str(model.requests[1].body)
        assert "Bramley" not in str([request.body for request in model.requests])
