"""`compare`: several recipes on the same folds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError, counted
from snpselect.evaluation.settings import ScoringSettings
from snpselect.report.grids import (
    METRIC_NAMES,
    Summary,
    TextTable,
    interval,
    percent,
    with_interval,
)
from snpselect.report.significance_words import SIGNIFICANT
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result

_RATES = ("balanced_accuracy", "sensitivity", "specificity", "ppv", "npv")


class CompareSettings(ScoringSettings):
    pass


class Compare(Analysis):
    """Score the recipes of several selections on the same folds, and test their differences.

    Also writes NAME.folds, NAME.anova and NAME.tests.

    \b
    Example:
      snpselect compare herd.bed --labels breeds.csv panel.csv ffs.csv -o table.csv --plot table.png
    """

    settings = CompareSettings
    kind = "comparison"
    companions = ("folds", "anova", "tests")
    sources = "many"
    plots = True
    long = True

    def compute(self, inputs: Inputs, settings: CompareSettings, context: Context) -> Result:
        from snpselect.evaluation.compare import compare_recipes

        named = dict(zip(inputs.names, inputs.sources, strict=True))
        if len(named) < len(inputs.sources):
            raise SnpselectError("compare was given one file twice. Name each selection once.")
        return compare_recipes(inputs.data, named, settings, context)

    def summary(self, result: Result) -> Summary:
        rows = result.rows()
        rates = [name for name in _RATES if name in rows[0]]
        lead = ["method", "classifier", "protocol", "size", "share", "accuracy"]
        header = [*lead, *(METRIC_NAMES.get(name, name.split("_")[0]) for name in rates)]
        header += ["ROC AUC"] * ("roc_auc_low" in rows[0]) + ["fitness"]
        anovas = result.rows("anova") if "anova" in result.extras else []
        tests = (_tests_in_words(anova, result) for anova in anovas)
        return [TextTable(header, [_cells(row, rates) for row in rows]), *tests]

    def plot(self, result: Result) -> Figure:
        from snpselect.report.result_plots import comparison_plot

        return comparison_plot(result)


def _cells(row: dict[str, Any], rates: list[str]) -> list[str]:
    return [
        row["method"],
        row["classifier"],
        row["protocol"],
        f"{row['size']:,}",
        f"{row['share']:.2%}",
        with_interval(row, "accuracy"),
        *(percent(row[name]) for name in rates),
        *(
            [interval(row["roc_auc"], row["roc_auc_low"], row["roc_auc_high"])]
            if "roc_auc_low" in row
            else []
        ),
        "" if row["fitness"] is None else f"{row['fitness']:.3f}",
    ]


def _tests_in_words(anova: dict[str, Any], result: Result) -> str:
    pairs = result.rows("tests", classifier=anova["classifier"])
    tukey, corrected = (
        sum(row[key] is not None and row[key] < SIGNIFICANT for row in pairs)
        for key in ("tukey_p", "corrected_p")
    )
    figure = "undefined, with no variance"
    if anova["f"] is not None:
        figure = f"F = {anova['f']:.2f}, p = {anova['p']:.2g}"
    return (
        f"ANOVA ({anova['classifier']} classifier): {figure}. Of {counted(len(pairs), 'pair')}, "
        f"{tukey} differ at p < {SIGNIFICANT} by Tukey's test and {corrected} by the corrected "
        "paired test."
    )
