from snpselect.cli.job_command import job_command


@job_command
def pca() -> None:
    """Principal components of all markers of DATA, beside those of a selection.

    Every sample takes part, labelled or not.

    \b
    Example:
      snpselect pca herd.bed --labels breeds.csv --from panel.csv -o scores.csv --plot pca.png
    """
