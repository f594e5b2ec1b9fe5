"""The plot that goes with a selection or a result."""

from matplotlib.figure import Figure

from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.messages import SnpselectError
from snpselect.report.result_plots import accuracy_plot, comparison_plot, pca_plot
from snpselect.report.selection_plots import cut_plot, frequency_plot, genome_plot, history_plot

_OF_RESULTS = {"metrics": accuracy_plot, "comparison": comparison_plot, "pca": pca_plot}


def plot_of(made: Selection | Result) -> Figure:
    if isinstance(made, Result):
        if made.kind not in _OF_RESULTS:
            raise SnpselectError(f"there is no plot of {made.kind}.")
        return _OF_RESULTS[made.kind](made)
    details = [run.details for run in made.runs]
    if "curve" in details[0]:
        return cut_plot(details)
    if "frequencies" in details[0]:
        return frequency_plot(**details[0]["frequencies"], among="runs")
    if any("history" in run for run in details):
        return history_plot({"mean of the runs" if len(details) > 1 else "best subset": details})
    return genome_plot(made.table)
