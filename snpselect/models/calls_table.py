"""The tables that `predict` writes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Floats, Ints, Texts
from snpselect.core.parents import Parents
from snpselect.models.assigner import Assigner
from snpselect.models.cross_names import STRANGER, cross_name
from snpselect.models.judgement import Judgement, ranked_classes
from snpselect.models.transfer import SCALES

_CANDIDATES_HOLD = 0.95
# A cross is named for an uncertain sample that has at least this chance of being one.
_CROSS_WORTH_NAMING = 0.1
DECIMALS = 4


def calls_table(
    samples: Texts, model: Assigner, judgement: Judgement, statuses: Array, crossing: bool
) -> pa.Table:
    """`crossing` says whether crosses and strangers were weighed."""
    classes = model.classifier.classes
    names = np.array(classes, object)
    order = ranked_classes(judgement.scores, judgement.if_purebred)
    best = order[:, 0]
    probability = judgement.probabilities[np.arange(len(best)), best]
    _, cross, stranger = judgement.sorts.T
    blank = judgement.call_rate == 0
    unweighed = blank | (not crossing)
    uncertain = np.isin(statuses, ("uncertain", "assigned_parent"))
    may_be_crossed = (statuses == "crossbred") | (uncertain & (cross >= _CROSS_WORTH_NAMING))
    crosses = [
        cross_name(pedigree, classes) if shown else None
        for pedigree, shown in zip(judgement.cross.tolist(), may_be_crossed, strict=True)
    ]
    columns = {
        "sample": pa.array(samples, pa.string()),
        "call": pa.array(names[best], pa.string(), mask=statuses != "assigned"),
        "best": pa.array(names[best], pa.string(), mask=blank),
        "probability": pa.array(probability.round(DECIMALS), mask=blank),
        "runner_up": pa.array(names[order[:, 1]], pa.string(), mask=blank),
        "status": statuses.tolist(),
        "call_rate": judgement.call_rate.round(DECIMALS),
        "candidates": _candidates(classes, judgement, order, uncertain | (statuses == "assigned")),
        "cross": pa.array(crosses, pa.string()),
        "cross_probability": pa.array(cross.round(DECIMALS), mask=unweighed),
        "stranger_probability": pa.array(stranger.round(DECIMALS), mask=unweighed),
    }
    if model.transfer or judgement.scale.any():
        columns["scale"] = pa.array(np.array(SCALES)[judgement.scale], pa.string(), mask=blank)
    if model.parents:
        columns |= parent_columns(judgement.of_parents(model.parents), model.parents, blank)
    return pa.table(columns)


def parent_columns(probabilities: Floats, parents: Parents, blank: Bools) -> dict[str, pa.Array]:
    """The likeliest parent, from samples × parents."""
    names = np.array(parents.names, object)[probabilities.argmax(axis=1)]
    return {
        "parent": pa.array(names, pa.string(), mask=blank),
        "parent_probability": pa.array(probabilities.max(axis=1).round(DECIMALS), mask=blank),
    }


def with_verdicts(calls: pa.Table, labels: Texts, verdicts: Array) -> pa.Table:
    unlabelled = labels == ""
    calls = calls.append_column("claim", pa.array(labels, pa.string(), mask=unlabelled))
    return calls.append_column("verdict", pa.array(verdicts, pa.string(), mask=unlabelled))


def _candidates(
    classes: tuple[str, ...], judgement: Judgement, order: Ints, shown: Bools
) -> pa.Array:
    ordered = np.take_along_axis(judgement.if_purebred, order, axis=1)
    listed = (ordered.cumsum(axis=1) - ordered < _CANDIDATES_HOLD) & shown[:, None]
    ends = np.append(0, listed.sum(axis=1).cumsum()).astype(np.int32)
    names = pa.array(classes, pa.string()).take(order[listed])
    return pc.binary_join(pa.ListArray.from_arrays(ends, names, mask=pa.array(~shown)), ";")


def class_headers(classes: Sequence[str], taken: Sequence[str]) -> list[str]:
    return [f"class {name}" if name in taken else name for name in classes]


def probabilities_table(samples: Texts, classes: tuple[str, ...], judgement: Judgement) -> pa.Table:
    """A column for each class, then one for crosses and one for strangers. Rows sum to one."""
    own = ("sample", "(crossbred)", STRANGER)
    headers = class_headers(classes, own)
    values = np.hstack([judgement.probabilities, judgement.sorts[:, 1:]]).round(6)
    columns = [pa.array(column, mask=judgement.call_rate == 0) for column in values.T]
    return pa.table([pa.array(samples, pa.string()), *columns], [own[0], *headers, *own[1:]])
