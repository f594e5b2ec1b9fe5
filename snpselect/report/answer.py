"""The report's opening: what was found, in plain words."""

import numpy as np

from snpselect.data.result import Result
from snpselect.evaluation.protocols import CAVEATS
from snpselect.messages import counted
from snpselect.report.result_plots import confusion_counts
from snpselect.report.summaries import target_sentence

_BASELINES = {
    "all": "all {size:,} markers",
    "random": "as many markers picked at random",
    "top": "as many from the top of the information-gain ranking",
}
_CONFUSED_SHARE = 0.05
_PAIRS_NAMED = 4


def headline(metrics: Result) -> str:
    about, selected = metrics.about, metrics.rows(markers="selected", metric="accuracy")[0]
    return (
        f"{counted(about['size'], 'SNP' if about['kind'] == 'genotypes' else 'gene')} tell "
        f"{about['classes']} classes apart with {selected['value']:.1%} accuracy (95% interval "
        f"{selected['low']:.1%} to {selected['high']:.1%})."
    )


def caveat(metrics: Result) -> str | None:
    return CAVEATS.get(metrics.about["protocol"])


def explanation(metrics: Result) -> list[str]:
    about, classifier = metrics.about, metrics.rows()[0]["classifier"]
    selected, *baselines = metrics.rows(metric="accuracy", classifier=classifier)
    [balanced] = metrics.rows(markers="selected", metric="balanced_accuracy", classifier=classifier)
    honest = (
        ""
        if caveat(metrics)
        else ", each called without having had any part in choosing the markers or training the "
        "classifier"
    )
    lines = [
        f"That is on {counted(about['samples'], 'sample')}{honest}. With every class counted "
        f"equally it is {balanced['value']:.1%}; guessing would give {1 / about['classes']:.1%}."
    ]
    if selected["size"] != about["size"]:
        lines[0] += (
            f" Inside the folds, the same recipe chose {selected['size']:,} markers on average."
        )
    if baselines:
        figures = "; ".join(
            f"{_BASELINES[row['markers']].format(size=row['size'])}, {row['value']:.1%}"
            for row in baselines
        )
        rivals = [row for row in baselines if row["markers"] != "all"]
        verdict = (
            " The selection is not clearly better than a plain choice of the same size."
            * any(row["value"] >= selected["low"] for row in rivals)
        )
        lines.append(f"For comparison: {figures}.{verdict}")
    return [
        *lines,
        _confused(metrics),
        *([target_sentence(about["target"])] if "target" in about else []),
    ]


def _confused(metrics: Result) -> str:
    names, counts = confusion_counts(metrics)
    sizes = counts.sum(axis=1)
    swapped = np.triu(counts + counts.T, 1) / np.maximum(sizes[:, None] + sizes, 1)
    pairs = sorted(
        zip(*np.nonzero(swapped >= _CONFUSED_SHARE), strict=True), key=lambda pair: -swapped[pair]
    )
    if not pairs:
        return f"No two classes are taken for each other in {_CONFUSED_SHARE:.0%} of their calls."
    named = "; ".join(
        f"{names[a]} and {names[b]} ({swapped[a, b]:.0%})" for a, b in pairs[:_PAIRS_NAMED]
    )
    more = f"; and {counted(len(pairs) - _PAIRS_NAMED, 'more pair')}" * (len(pairs) > _PAIRS_NAMED)
    return f"Still confused, with the share of their calls that go to the other: {named}{more}."
