from tests.supervisor.lab import steps

from benchside.testing import call, output, say

SMALL_TALK = output({"kind": "small_talk"})


def stored_bytes(chat):
    tables = ["events", "turns", "plans", "steps", "artifacts", "artifact_pages", "checkpoints", "checkpoint_blobs"]
    return sum(
        chat.platform.db.one(f"SELECT coalesce(sum(pg_column_size(t.*)), 0) AS n FROM {name} t")["n"] for name in tables
    )


def test_at_turn_200_prompts_are_bounded_storage_is_linear_and_turn_1_is_in_reach(smart, model):
    smart.say("which genes were hits in the liver screen?")
    prompts, stored = {}, {}
    for turn in range(2, 201):
        if turn % 20:
            smart.say("which genes were hits in the kidney screen?")
            continue
        model.add(SMALL_TALK)
        smart.say("lovely weather for a kidney screen today")
        prompts[turn], stored[turn] = model.requests[-1].bytes, stored_bytes(smart)
    assert prompts[200] <= 1.2 * prompts[20]
    assert stored[200] - stored[180] <= 1.1 * (stored[40] - stored[20])

    assert smart.say("which drugs target the liver genes from before?").rows[0]["drug"] == "albumab"
    model.add(output({"kind": "look_up", "text": "liver"}), steps(("use", "drugs", "Drugs for the genes in a1")))
    model.add(call("targeting", genes={"artifact": "a1"}), say("Done."))
    assert smart.say("anything druggable in that very first hepatic list?").rows[0]["drug"] == "albumab"
    assert 'a1: table "Hits in liver"' in model.requests[-3].texts[-1]


def test_a_specialist_is_told_nothing_of_unrelated_turns(smart, model):
    smart.say("which genes were hits in the liver screen?")
    model.add(steps(("size", "screens", "Count the guides")), call("library_size"), say("Done."))
    smart.say("separate matter: is our collection big?")
    assert "Hits in liver" in model.requests[0].texts[0]
    assert "liver" not in model.requests[1].texts[0]
