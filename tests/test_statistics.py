"""The rank intervals against SciPy's tests, and the gate's procedure on simulated pairs."""

import subprocess
from collections import Counter

import numpy as np
import pytest
from conftest import BINARY
from scipy import stats

MARGIN = np.log(1.05)
TRIALS = 20  # time and memory in ten cases
MOST_PAIRS = 48 + 90
OUTCOMES = ("same", "improved", "inconclusive", "regressed")
STEP = 1e-11


def ask(request, parameter, *questions):
    """One answer for each pair of lists."""
    lines = (" ".join(map(str, [request, parameter, len(a), *a, len(b), *b])) for a, b in questions)
    program = BINARY.parent / "tests" / "ask_statistics"
    output = subprocess.check_output([program], input="\n".join(lines), text=True)
    assert len(output.splitlines()) == len(questions)
    return [tuple(map(float, line.split())) for line in output.splitlines()]


def check_inverts(p_value, low, high, risk):
    """The interval is exactly the shifts that the test does not reject."""
    if np.isinf(low):
        assert (low, high) == (-np.inf, np.inf)
        assert p_value(1e6) > risk
    else:
        assert max(p_value(low - STEP), p_value(high + STEP)) <= risk * (1 + 1e-9)
        assert min(p_value(low + STEP), p_value(high - STEP)) > risk


@pytest.mark.parametrize("risk", [0.1, 0.05, 0.1 / 120])
@pytest.mark.parametrize("count", [1, 4, 5, 6, 11, 12, 27, 48, 90])
def test_paired_interval_inverts_wilcoxons_test(count, risk):
    x = np.random.default_rng(count).standard_t(3, count)
    ((estimate, low, high),) = ask("paired", risk, (x, []))
    assert estimate == pytest.approx(np.median(np.add.outer(x, x)[np.triu_indices(count)]) / 2)
    check_inverts(lambda shift: stats.wilcoxon(x - shift, method="exact").pvalue, low, high, risk)


@pytest.mark.parametrize("risk", [0.05, 0.001])
@pytest.mark.parametrize(
    "counts", [(1, 1), (3, 3), (1, 39), (4, 4), (5, 5), (20, 7), (5, 300), (64, 64), (65, 200)]
)
def test_shift_interval_inverts_the_mann_whitney_test(counts, risk):
    old, new = (np.random.default_rng([side, n]).lognormal(size=n) for side, n in enumerate(counts))
    ((estimate, low, high),) = ask("shift", risk, (old, new))
    assert estimate == pytest.approx(np.median(np.subtract.outer(new, old)))
    method = "exact" if min(counts) <= 64 else "asymptotic"
    check_inverts(
        lambda shift: stats.mannwhitneyu(new - shift, old, method=method).pvalue, low, high, risk
    )


def test_ties_give_exact_ends():
    assert ask("paired", 0.1, ([0] * 6, []), ([0] * 11 + [1], [])) == [(0, 0, 0)] * 2
    assert ask("shift", 0.05, ([1] * 5, [3] * 5)) == [(2, 2, 2)]


def decide(*series):
    answers = ask("trial", MARGIN, *((changes, [TRIALS]) for changes in series))
    return [(OUTCOMES[int(outcome)], pairs) for outcome, pairs in answers]


def simulate(ratio, noise, count):
    """The verdicts on a true ratio, under noise with heavy tails."""
    changes = np.log(ratio) + noise * np.random.default_rng(1).standard_t(3, (count, MOST_PAIRS))
    return Counter(outcome for outcome, _ in decide(*changes))


def test_clear_cases_take_the_fewest_pairs():
    assert decide(*([change] * MOST_PAIRS for change in (0.04, 0.06, -0.06))) == [
        ("same", 6),
        ("regressed", 18),
        ("improved", 18),
    ]


def test_the_pairs_that_raise_a_suspicion_do_not_count_towards_it():
    assert decide([0.5] * 6 + [0] * 6) == [("same", 12)]


def test_noise_that_swamps_the_margin_is_inconclusive():
    assert decide([0.9, -0.8, 0.3, -0.5, 0.1, -0.05, 0.6, -0.65] * 6) == [("inconclusive", 48)]


@pytest.mark.parametrize("noise", [0.03, 0.3])
def test_identical_programs_raise_no_alarm(noise):
    assert set(simulate(1, noise, 300)) <= {"same", "inconclusive"}


def test_a_change_at_the_margin_is_rarely_convicted():
    """The bound is 1 in 400."""
    assert simulate(1.05, 0.03, 400)["regressed"] <= 3


@pytest.mark.parametrize(("ratio", "outcome"), [(1.1, "regressed"), (1 / 1.1, "improved")])
def test_twice_the_margin_is_found(ratio, outcome):
    assert simulate(ratio, 0.04, 200)[outcome] >= 190
