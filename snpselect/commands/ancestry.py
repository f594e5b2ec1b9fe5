"""`ancestry`: each new sample's fractions of a model's classes."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from snpselect.core.context import Context
from snpselect.core.messages import collecting, counted, warn
from snpselect.models.settings import CallRateSettings, MatchSettings
from snpselect.report.grids import Summary, TextTable, percent
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result

# A summary names the classes that make up this much.
_WORTH_NAMING = 0.02
_MOST_NAMED = 5


class AncestrySettings(MatchSettings, CallRateSettings):
    pass


class Ancestry(Analysis):
    """Estimate what fraction of each sample of NEW comes from each of a model's classes.

    Each fraction has a 95% interval. The model may be of a panel or, from `fit` without --from,
    of all markers. Labels only group the summary and the plot.

    \b
    Example:
      snpselect ancestry june.vcf.gz --model model.json -o ancestry.csv --plot ancestry.png
    """

    settings = AncestrySettings
    kind = "ancestry"
    data_name = "NEW"
    several_files = True
    sources = "none"
    takes_model = True
    plots = True
    wording = "Fractions are among the model's classes, each with a 95% interval."

    def compute(self, inputs: Inputs, settings: AncestrySettings, context: Context) -> Result:
        from snpselect.core.result import Result
        from snpselect.evaluation.external import state_model_doubts, state_own_samples
        from snpselect.models.ancestry import ancestry_table, estimate_ancestry
        from snpselect.models.judgement import call_rates
        from snpselect.models.new_samples import NewSamples

        dataset = inputs.data
        model = inputs.model
        classes = model.classifier.classes
        dataset.loci.require_alleles(dataset, "ancestry")
        with collecting(dataset.caveats) as caveats:
            new = NewSamples.of(dataset, model, settings)
            ancestry = estimate_ancestry(new.view, model, context)
            call_rate = call_rates(new.view)
            failed = call_rate < settings.min_call_rate
            new.require_same_coding(model, ancestry.fractions.argmax(axis=1), failed)
            state_model_doubts(model)
            state_own_samples(dataset, model)
            table = ancestry_table(
                dataset.samples,
                dataset.labels,
                model,
                ancestry,
                call_rate,
                settings.min_call_rate,
            )
            statuses = Counter(table["status"][:: len(classes)].to_pylist())
            if statuses["poor_fit"]:
                warn(
                    f"No mix of the model's classes fits {counted(statuses['poor_fit'], 'sample')} "
                    "(poor_fit). Such a sample is in part of another class, or its DNA is poor or "
                    "mixed, and its fractions show only what it is nearest to."
                )
        about = {"classes": list(classes), "statuses": dict(statuses.most_common())}
        return Result(self.kind, table, {}, about, caveats.ordered())

    def summary(self, result: Result) -> Summary:
        from snpselect.report.ancestry_view import AncestryView

        view = AncestryView.of(result)
        statuses = (f"{count:,} {status}" for status, count in result.about["statuses"].items())
        summary: Summary = [
            f"{counted(sum(result.about['statuses'].values()), 'sample')}: {', '.join(statuses)}."
        ]
        rows = []
        for name, fractions in view.groups().items():
            means = fractions.mean(axis=0)
            named = [code for code in means.argsort()[::-1] if means[code] >= _WORTH_NAMING]
            parts = (f"{view.classes[code]} {percent(means[code])}" for code in named[:_MOST_NAMED])
            rows.append([name, f"{len(fractions):,}", ", ".join(parts)])
        return (
            [*summary, TextTable(["", "fitted samples", "mean ancestry"], rows)]
            if rows
            else summary
        )

    def plot(self, result: Result) -> Figure:
        from snpselect.report.ancestry_plot import ancestry_plot

        return ancestry_plot(result)
