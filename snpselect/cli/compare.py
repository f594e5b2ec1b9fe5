from snpselect.cli.job_command import job_command


@job_command
def compare() -> None:
    """Score the recipes of several selections on the same folds, and test their differences.

    Also writes NAME.folds, NAME.anova and NAME.tests.

    \b
    Example:
      snpselect compare herd.bed --labels breeds.csv panel.csv ffs.csv -o table.csv --plot table.png
    """
