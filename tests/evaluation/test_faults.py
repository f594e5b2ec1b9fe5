"""Missing and wrong calls: how they are simulated, and how `bayes` bears them."""

import numpy as np
import pytest
from stocks import Stocks

import snpselect
from snpselect.core.genotypes import alleles_of
from snpselect.core.view import View
from snpselect.evaluation.faults import FAULTS, Fault, fault_row, with_fault
from snpselect.models.statuses import STATUSES
from snpselect.popgen.likelihoods import with_miscalls


@pytest.mark.parametrize("fault", ["missing", "dropout", "error"])
@pytest.mark.parametrize("many", [False, True])
def test_a_fault_hits_its_share_of_calls(herd, fault, many, tmp_path):
    data = Stocks(0, 2, loci=60).baseline(60).read(tmp_path) if many else herd
    view = View(data, np.arange(data.n_markers), np.arange(len(data.samples)))
    before = data.genotypes(slice(None))
    after = with_fault(view, Fault(fault, 0.2), 0).dataset.genotypes(slice(None))
    low, high = alleles_of(before)
    at_risk = low != high if fault == "dropout" else before >= 0
    changed = after != before
    assert changed[at_risk].mean() == pytest.approx(0.2, abs=0.02) and not changed[~at_risk].any()
    assert ((after[changed] < 0) == (fault == "missing")).all()
    if fault == "dropout":
        seen, other = alleles_of(after)
        assert ((seen == other) & ((seen == low) | (seen == high)))[changed].all()


def test_miscalls_follow_their_matrix():
    chances = np.random.default_rng(0).dirichlet(np.ones(3), 5).T
    matrix = np.where(np.eye(3), 0.96, 0.02)
    assert with_miscalls(chances, 0.04) == pytest.approx(matrix @ chances)


@pytest.mark.parametrize(("rate", "call"), [(None, "a"), (0, "b")])
def test_one_wrong_call_does_not_outweigh_the_rest(rate, call):
    random = np.random.default_rng(0)
    alt = np.array([[0] + [0.2] * 3, [1] + [0.8] * 3]).repeat(300, axis=0)
    values = np.hstack([random.binomial(2, alt), random.binomial(2, 0.5, (600, 200))])
    data = snpselect.dataset(values, np.repeat(["a", "b"], 300))
    settings = {} if rate is None else {"error_rate": rate}
    model = snpselect.fit(data, snpselect.marker_list(["x0", "x1", "x2", "x3"]), **settings)
    new = snpselect.dataset(np.array([[2, 0, 0, 0]]))
    assert snpselect.predict(new, model, cross_prior=0).table["best"].to_pylist() == [call]


def test_the_challenges_give_the_accuracy_under_each_fault(herd):
    panel = snpselect.panel(herd, size=12)
    result = snpselect.evaluate(herd, panel, challenges=True, baselines=["none"], sizes=[12])
    accuracy = {(row["fault"], row["rate"]): row["accuracy"] for row in result.rows("faults")}
    assert accuracy["none", 0] == pytest.approx(
        result.rows(metric="accuracy")[0]["value"], abs=0.01
    )
    assert max(accuracy["missing", 0.3], accuracy["error", 0.05]) < accuracy["none", 0]
    plain, *spoiled = (row["samples"] for row in result.rows("faults"))
    assert plain == len(herd.labelled) and min(spoiled) >= 1000
    assert "5% of calls wrong" in snpselect.info(result)


def test_a_wrong_assignment_is_both_wrong_and_assigned():
    statuses = [STATUSES.index(name) for name in ("assigned",) * 3 + ("unknown", "uncertain")]
    row = fault_row(FAULTS[0], np.array([True, True, False, False, True]), np.array(statuses))
    shares = [
        row[key] for key in ("accuracy", "assigned", "wrongly_assigned", "crossbred_or_unknown")
    ]
    assert shares == [0.6, 0.6, 0.2, 0.2]
