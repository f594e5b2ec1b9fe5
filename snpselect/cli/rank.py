from snpselect.cli.job_command import job_command


@job_command
def rank() -> None:
    """Score the markers of DATA one by one, best first.

    With --runs, each run ranks on its own part of the samples, and later steps keep those parts.

    \b
    Example:
      snpselect rank herd.bed --labels breeds.csv --method ig --runs 10 -o rank.csv
    """
