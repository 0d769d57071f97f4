import threading

from tests.delivery.lab import PATIENCE, until

from benchside import Agent, Problem


def test_an_agent_that_hangs_as_it_starts_again_is_not_waited_for_nor_started_twice(bench, lab):
    slow, starts, release = Agent("slow", "Starts slowly"), [], threading.Event()

    @slow.on_start
    def start(ctx):
        starts.append(ctx)
        if len(starts) == 1:
            raise Problem("Its service is down.")
        release.wait(PATIENCE)

    roster = bench(lab.agent, slow).supervisor.desk.roster
    until(lambda: roster.trouble("slow") and len(starts) == 2)
    assert roster.trouble("slow") == "Its service is down."
    release.set()
    until(lambda: roster.trouble("slow") is None)
    assert len(starts) == 2
