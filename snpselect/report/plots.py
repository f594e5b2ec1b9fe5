"""The plot that goes with a selection or a result."""

from matplotlib.figure import Figure

from snpselect.catalogue import maker_of
from snpselect.core.messages import SnpselectError
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.report.genome_plot import genome_plot
from snpselect.report.selection_plots import cut_plot, frequency_plot, history_plot


def plot_of(made: Selection | Result) -> Figure:
    if isinstance(made, Result):
        maker = maker_of(made.kind)
        if not maker or not maker.plots:
            raise SnpselectError(f"there is no plot of {made.kind}.")
        return maker.plot(made)
    details = [run.details for run in made.runs]
    if "curve" in details[0]:
        return cut_plot(details)
    if "frequencies" in details[0]:
        return frequency_plot(**details[0]["frequencies"], among="runs")
    if any("history" in run for run in details):
        return history_plot({"mean of the runs" if len(details) > 1 else "best subset": details})
    return genome_plot(made.table, made.chromosomes)
