from tests.fixtures.changed_meanings import variants

from benchside import Context
from benchside.reader.clause import Clause
from benchside_agents.pipeline.agent import agent

ALPHA = [{"name": "alpha", "values": [0.01]}]
# r1 has failed; r2 and r3, which is tagged pilot, are running.
READINGS = {
    "what runs do I have?": ("list_runs", {}),
    "what's running?": ("list_runs", {"state": "running"}),
    "how many runs are queued?": ("list_runs", {"state": "queued"}),
    "list my failed differential expression runs": (
        "list_runs",
        {"state": "failed", "pipeline": "differential-expression"},
    ),
    "show all runs with the tag pilot": ("list_runs", {"tag": "pilot"}),
    "r2": ("run_status", {"run": "r2"}),
    "is R2 done yet?": ("run_status", {"run": "r2"}),
    "why did run 1 fail?": ("run_status", {"run": "r1"}),
    "what went wrong with r1?": ("run_status", {"run": "r1"}),
    "how are my runs going?": ("run_status", {}),
    "is the analysis finished?": ("run_status", {}),
    "is it done?": ("run_status", {}),
    "is my run still running?": ("run_status", {}),
    "how is the run doing?": ("run_status", {}),
    "show the results of the run": ("show_results", {}),
    "status": ("run_status", {}),
    "show r1's log": ("show_log", {"run": "r1"}),
    "show the log of the failed run": ("show_log", {"run": "r1"}),
    "tail the logs": ("show_log", {}),
    "what versions were used in r1?": ("describe_run", {"run": "r1"}),
    "please abort r2 and r3": ("cancel_runs", {"runs": ["r2", "r3"]}),
    "cancel the last run": ("cancel_runs", {"runs": ["r3"]}),
    "stop the pipeline": ("cancel_runs", {"runs": None}),
    "kill the runs tagged pilot": ("cancel_runs", {"runs": ["r3"]}),
    "cancel all runs": ("cancel_runs", {"runs": ["r2", "r3"]}),
    "retry the failed run": ("resume_run", {"run": "r1"}),
    "run r1 again": ("rerun", {"run": "r1"}),
    "re-run r2 but with an FDR of 1%": ("rerun", {"run": "r2", "changes": ALPHA}),
    "rerun it with FDR 0.01": ("rerun", {"changes": ALPHA}),
    "repeat r2 with alpha 0.01, low priority": ("rerun", {"run": "r2", "changes": ALPHA, "priority": -5}),
    "rerun r2, wild type vs knockout": (
        "rerun",
        {"run": "r2", "changes": [{"name": "contrast", "values": ["genotype,wt,ko"]}]},
    ),
    "compare the last two runs": ("compare_runs", {"first": "r2", "second": "r3"}),
    "r3 vs r1": ("compare_runs", {"first": "r3", "second": "r1"}),
    "what is the difference between r1 and r2?": ("compare_runs", {"first": "r1", "second": "r2"}),
    "remove the results of my failed runs": ("delete_outputs", {"runs": ["r1"]}),
}
UNREAD = [
    "don't cancel r2",
    "cancel all runs except r2",
    "cancel r2 if it is slow",
    "how do I cancel a run?",
    "what happens if I stop r2?",
    "can I cancel r2?",
    "why did r1 stop?",
    "did you cancel r2?",
    "cancel the query",
    "cancel the queued run",
    "rerun r2 with FDR 0.01 on the females",
    "rerun r2 with FDR above 0.01",
    "delete r1",
    "compare r1, r2 and r3",
    "compare survival by hormone therapy",
    "which drugs stop it?",
]


OF_NO_RUN = ["how do I run a pipeline?", "what steps does differential expression take?", "which pipelines can I run?"]


def test_words_about_runs_are_read_in_full_or_not_acted_on(bench, engine):
    chat = bench(max_runs=3)
    for words in ("", "", ", tagged pilot"):
        chat.start(words)
    chat.wait(engine.fail("r1").job)
    ctx = Context(chat.platform, chat.user, "pipeline", chat.thread)

    def read(text):
        clause = Clause(text)
        return [(p.tool, p.arguments) for p in agent._proposer(ctx, clause) if not (p.unread(clause) or p.doubt)]

    assert {text: found for text, meant in READINGS.items() if (found := read(text)) != [meant]} == {}
    assert {text: found for text in UNREAD if (found := [each for each in read(text) if each[0] != "run_status"])} == {}
    # The answer about a run's state states it, whatever the question supposed.
    exact = {text: meant for text, meant in READINGS.items() if meant[0] != "run_status"}
    assert [other for text, meant in exact.items() for other in variants(text, 1) if meant in read(other)] == []
    assert [text for text in OF_NO_RUN if {"run_status", "describe_run"} & {tool for tool, _ in read(text)}] == []
