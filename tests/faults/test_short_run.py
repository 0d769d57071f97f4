"""The fault run, with one blow of each kind."""

import asyncio

import pytest

from benchmarks.faults.__main__ import report
from benchmarks.faults.outside import MODEL_FAULTS
from benchmarks.faults.run import run
from benchmarks.faults.storm import RATES


@pytest.mark.slow
def test_every_promise_holds_among_faults_and_a_poison_message_fails_alone(tmp_path):
    outcome = asyncio.run(run(tmp_path, seed=1, turns=60, threads=8, workers=2))
    assert not outcome.breaches, report(outcome)
    assert all(outcome.faults[fault] for fault in [*RATES, *MODEL_FAULTS]), report(outcome)
