from snpselect.cli.job_command import job_command


@job_command
def ffs() -> None:
    """Keep the markers that most runs of SEL chose.

    Runs are counted within each recipe, whichever files they are in, and the recipes' lists are
    then joined. A missing or repeated run is an error.

    \b
    Example:
      snpselect ffs ga_linear.csv ga_rbf.csv --min-frequency 0.8 -o panel.csv
    """
