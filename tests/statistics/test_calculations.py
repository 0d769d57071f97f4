"""Awkward numbers, and the compute port. Expected values are R 4.5.3's, with survival 3.8-12."""

import io
import json
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchside.errors import BadArguments, NotFound, Problem, TooLarge
from benchside.platform.compute import LocalCompute
from benchside_agents.atlas.analyses import wording
from benchside_functions import compute
from benchside_functions.aws.compute import LambdaCompute


def run(function, **arguments):
    result = LocalCompute().run(function, arguments)
    json.dumps(result, allow_nan=False)
    return result


def curves(time, event, groups=None, at=()):
    return run("kaplan_meier", time=time, event=event, groups=groups or [0] * len(time), reference=0, at=at)


@pytest.mark.parametrize(("event", "median"), [([1, 1, 1, 1], 2.5), ([1, 1, 0, 0], 2)])
def test_a_curve_that_rests_at_one_half_has_the_median_that_r_gives(event, median):
    assert curves([1, 2, 3, 4], event)["overall"]["median"] == {"value": median, "low": 1, "high": None}


def test_survival_is_not_extended_beyond_the_last_follow_up():
    assert [rate["value"] for rate in curves([1, 2], [1, 0], at=[0, 2, 3])["overall"]["at"]] == [1, 0.5, None]


def test_a_group_censored_before_the_first_event_is_left_out_of_the_log_rank_test():
    time, event, groups = [2, 3, 4, 5, 6, 7], [1] * 6, [0, 1, 0, 0, 1, 1]
    test = curves([*time, 1], [*event, 0], [*groups, 2])["test"]
    assert test["doubts"]
    assert test | {"doubts": []} == curves(time, event, groups)["test"]


def test_a_group_with_no_events_has_no_hazard_ratio_but_the_others_do():
    time, groups = list(range(1, 61)), [0, 1, 2] * 20
    event = [int(group != 2) for group in groups]
    finite, infinite = run("cox", time=time, event=event, covariates=[groups], references=[0])["terms"]
    assert finite["ratio"]["low"] < 1 < finite["ratio"]["high"]
    assert infinite["p"] is infinite["ratio"]["value"] is None


def test_covariates_that_determine_each_other_are_refused():
    x = [3, 1, 4, 1, 5, 9, 2, 6]
    with pytest.raises(BadArguments, match="determined by the others"):
        run("cox", time=list(range(8)), event=[1] * 8, covariates=[x, [2 * v + 1 for v in x]], references=[None] * 2)


def test_fishers_test_finds_an_association_in_a_large_sparse_table():
    counts = [[3 + (row + column) % 3 + 12 * (row == column) for column in range(20)] for row in range(20)]
    assert run("association", counts=counts, test="fisher")["test"]["p"] == pytest.approx(0.004, abs=0.001)
    assert run("association", counts=[[200_000, 100_000, 1], [100_000, 100_000, 0]], test="auto")["test"]["p"] == 1e-5


def test_a_perfect_rank_correlation_of_four_pairs_is_not_significant():
    assert run("correlate", x=[1, 2, 3, 4], y=[1, 4, 9, 16], method="auto")["test"]["p"] == pytest.approx(2 / 24)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 1)), max_size=12))
def test_any_small_study_gets_a_falling_curve_that_accounts_for_everyone(rows):
    time, event, groups = map(list, zip(*rows, (2, 1, 0), (3, 0, 1), strict=True))
    for curve in curves(time, event, groups)["curves"]:
        heights = [step["survival"]["value"] for step in curve["steps"]]
        assert heights == sorted(heights, reverse=True)
        assert sum(step["censored"] for step in curve["steps"]) + curve["events"] == curve["at_risk"][0]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 9)), min_size=1, max_size=50))
def test_a_histogram_holds_every_value(values):
    [counts] = run("describe", values=values, groups=[0] * len(values))["counts"]
    assert sum(counts) == len(values)
    assert len(counts) <= 42


@pytest.mark.parametrize(
    ("p", "said"),
    [(0, "p < 1e-300"), (3e-9, "p = 3.0e-09"), (0.003427, "p = 0.0034"), (0.04996, "p = 0.04996"), (1, "p > 0.99")],
)
def test_a_p_value_is_never_rounded_to_zero_or_across_five_percent(p, said):
    assert wording.p_value(p) == said


def test_only_listed_functions_run():
    with pytest.raises(NotFound):
        run("math:sqrt")


def test_loading_the_agent_loads_no_numeric_library():
    code = "import sys, benchside_agents.atlas.agent; print({'numpy', 'scipy', 'statsmodels'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


class Functions:
    """Stands for Lambda's client, and calls the real handler."""

    def invoke(self, FunctionName, Payload):
        assert len(Payload) < 6 * 2**20
        body = compute.handler(json.loads(Payload), SimpleNamespace(aws_request_id="r"))
        return {"Payload": io.BytesIO(json.dumps(body, allow_nan=False).encode())}


@pytest.fixture
def remote():
    remote = LambdaCompute("compute")
    remote.client._made = Functions()
    return remote


def test_the_compute_function_calculates_and_refuses_as_a_laptop_does(remote):
    arguments = {"counts": [[3, 0], [1, 4]], "test": "auto"}
    assert remote.run("association", arguments) == run("association", **arguments)
    with pytest.raises(BadArguments, match="at least two values"):
        remote.run("compare", {"values": [1, 2, 3], "groups": [0, 0, 1], "reference": 0, "test": "t"})


def test_values_that_lambda_would_not_take_are_refused_with_the_limit(remote):
    draw = random.Random(0).random
    with pytest.raises(TooLarge, match="6 MB"):
        remote.run("describe", {"values": [draw() for _ in range(560_000)]})


def test_a_failed_compute_function_is_an_error(remote):
    failure = {"FunctionError": "Unhandled", "Payload": io.BytesIO(b'{"errorType": "Sandbox.Timedout"}')}
    remote.client._made = SimpleNamespace(invoke=lambda **_: failure)
    with pytest.raises(Problem, match="Timedout"):
        remote.run("describe", {})
