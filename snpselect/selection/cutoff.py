"""Keeping the head of a ranking."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Floats
from snpselect.core.messages import SnpselectError, remark
from snpselect.core.selection import Run, Selection

# A curve that leaves its chord by less than this share of its top is straight but for rounding.
_STRAIGHT = 1e-9
_CURVE_POINTS = 200
_FEWEST_SHOWN = 20


class CutRule(NamedTuple):
    method: str
    size: int | None
    window: int
    z: float


def cut(source: Selection, rule: CutRule) -> Selection:
    if rule.method != "top" and not all(
        (np.diff(run.scores, prepend=np.inf) <= 0).all() for run in source.runs
    ):
        raise SnpselectError(
            f"{source.name} has no falling scores for --method {rule.method} to cut. "
            "Use the output of `rank`, or --method top."
        )
    return replace(source, runs=tuple(_cut(run, rule) for run in source.runs))


def _cut(run: Run, rule: CutRule) -> Run:
    scores = run.scores
    positive = int((scores > 0).sum())
    details: dict[str, Any] = {}
    if rule.method == "elbow" and run.details.get("gains_add_up"):
        # The running total of the gains is farthest from its chord where they fall below the mean.
        details["bar"] = float(scores[: rule.window].sum() / rule.window)
        kept = int((scores[: rule.window] > details["bar"] * (1 - _STRAIGHT)).sum())
    elif rule.method == "elbow":
        details["window"] = min(positive, rule.window)
        kept = _elbow(scores[: details["window"]])
    elif rule.method == "zscore":
        kept = int((scores > scores.mean() + rule.z * scores.std()).sum()) if len(scores) else 0
    else:
        kept = positive if rule.method == "nonzero" else len(scores)
    if rule.method == "top" and rule.size and rule.size > kept:
        remark(f"The ranking has fewer than {rule.size:,} markers, so all are kept.")
    kept = min(kept, rule.size or kept)
    if not kept:
        details["why_empty"] = (
            f"no marker passes the {rule.method} rule. Try --method top --size N."
        )
    curve = _curve(scores[: max(details.get("window", 0), 2 * kept, _FEWEST_SHOWN)])
    return run.keeping(slice(kept), curve=curve, kept=kept, method=rule.method, **details)


def _curve(scores: Floats) -> dict[str, list[float]]:
    """Enough points to plot, closest together at the top."""
    points = np.geomspace(1, max(len(scores), 1), _CURVE_POINTS)
    ranks = np.unique(points.round().astype(int))[: len(scores)]
    return {"rank": ranks.tolist(), "score": np.nan_to_num(scores[ranks - 1]).tolist()}


def _elbow(scores: Floats) -> int:
    """Keep up to the point farthest from the chord; everything, if the curve is straight."""
    if len(scores) >= 3:
        gaps = np.abs(scores - np.linspace(scores[0], scores[-1], len(scores)))
        if gaps.max() > _STRAIGHT * scores[0]:
            return int(gaps.argmax()) + 1
    if len(scores):
        remark("The score curve has no elbow, so every marker above zero in the window is kept.")
    return len(scores)
