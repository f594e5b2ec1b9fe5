"""The tests of --covariates and --permutations, in words."""

from typing import Any

from snpselect.core.messages import counted
from snpselect.core.result import Result

# The customary level.
SIGNIFICANT = 0.05


def significance_sentences(result: Result) -> list[str]:
    sentences = [_gain(row) for row in result.rows("gain")] if "gain" in result.extras else []
    if test := result.about.get("permutations"):
        least = ", the least that so many can show" if not test["as_good"] else ""
        sentences.append(
            f"Of {counted(test['count'], 'shuffle')} of the labels, {test['as_good']:,} did as "
            f"well in balanced accuracy: p = {test['p']:.2g}{least}."
        )
    return sentences


def _gain(row: dict[str, Any]) -> str:
    verdict = "add to" if row["p"] < SIGNIFICANT else "are not shown to add to"
    gain, low, high = (100 * row[key] for key in ("balanced_accuracy_gain", "low", "high"))
    return (
        f"The {row['added']} {verdict} the {row['to']}: p = {row['p']:.2g} for a lower log loss. "
        f"Balanced accuracy changes by {gain:+.1f} points ({low:+.1f} to {high:+.1f})."
    )
