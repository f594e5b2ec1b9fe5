from snpselect.cli.job_command import job_command


@job_command
def ga() -> None:
    """Search DATA for a subset of markers with a genetic algorithm.

    Its fitness is a cross-validated score on the samples that guide it. For an accuracy, use
    `evaluate`. A search that is stopped resumes when the same command is run again.

    \b
    Example:
      snpselect ga herd.bed --labels breeds.csv --from cut.csv --kernel rbf -o ga_rbf.csv
    """
