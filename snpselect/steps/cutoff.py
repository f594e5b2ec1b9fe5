"""`cutoff`: keep the head of a ranking."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snpselect.data.arrays import Floats
from snpselect.data.selection import Run, Selection
from snpselect.messages import SnpselectError, remark
from snpselect.settings.context import Context
from snpselect.settings.steps import CutoffSettings

_STRAIGHT = 1e-9
_CURVE_POINTS = 200


def cutoff(
    dataset: object, upstream: Sequence[Selection], settings: CutoffSettings, context: Context
) -> Selection:
    source = upstream[0]
    if settings.method != "top" and not all(
        (np.diff(run.scores, prepend=np.inf) <= 0).all() for run in source.runs
    ):
        raise SnpselectError(
            f"{source.name} has no falling scores for --method {settings.method} to cut. "
            "Use the output of `rank`, or --method top."
        )
    return replace(source, runs=tuple(_cut(run, settings) for run in source.runs))


def _cut(run: Run, settings: CutoffSettings) -> Run:
    scores, details = run.scores, {}
    positive = int((scores > 0).sum())
    if settings.method == "elbow":
        details["window"] = window = min(positive, settings.window)
        kept = _elbow(scores[:window])
    elif settings.method == "zscore":
        kept = int((scores > scores.mean() + settings.z * scores.std()).sum()) if len(scores) else 0
    else:
        kept = positive if settings.method == "nonzero" else len(scores)
    if settings.method == "top" and settings.size and settings.size > kept:
        remark(f"The ranking has fewer than {settings.size:,} markers, so all are kept.")
    kept = min(kept, settings.size or kept)
    shown = min(len(scores), max(details.get("window", 0), 2 * kept, 20))
    ranks = np.unique(np.geomspace(1, max(shown, 1), _CURVE_POINTS).round().astype(int))[:shown]
    curve = {"rank": ranks.tolist(), "score": np.nan_to_num(scores[ranks - 1]).tolist()}
    why_empty = f"no marker passes the {settings.method} rule. Try --method top --size N."
    return run.keeping(
        slice(kept),
        curve=curve,
        kept=kept,
        method=settings.method,
        **details,
        **({} if kept else {"why_empty": why_empty}),
    )


def _elbow(scores: Floats) -> int:
    """Keep up to the point farthest from the chord; everything, if the curve is straight."""
    if len(scores) >= 3:
        gaps = np.abs(scores - np.linspace(scores[0], scores[-1], len(scores)))
        if gaps.max() > _STRAIGHT * scores[0]:
            return int(gaps.argmax()) + 1
    if len(scores):
        remark("The score curve has no elbow, so every marker above zero in the window is kept.")
    return len(scores)
