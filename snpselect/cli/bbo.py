from snpselect.cli.job_command import job_command


@job_command
def bbo() -> None:
    """Search DATA for a subset of markers by biogeography-based optimisation.

    Its fitness is a cross-validated score on the samples that guide it. For an accuracy, use
    `evaluate`. A search that is stopped resumes when the same command is run again.

    \b
    Example:
      snpselect bbo colon.csv.gz --from cut.csv --classifier knn -o bbo.csv --plot cost.png
    """
