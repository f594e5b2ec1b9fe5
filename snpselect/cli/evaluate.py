from snpselect.cli.job_command import job_command


@job_command
def evaluate() -> None:
    """Measure how well a selection tells the classes of DATA apart.

    By default its whole recipe is replayed inside each training fold, so that no held-out sample
    helps to choose the markers. Also writes NAME.classes, .confusion, .calls, .stability and,
    for an ordered panel, .curve.

    \b
    Example:
      snpselect evaluate herd.bed --labels breeds.csv --from panel.csv --target 0.9 -o metrics.csv
    """
