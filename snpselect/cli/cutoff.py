from snpselect.cli.job_command import job_command


@job_command
def cutoff() -> None:
    """Keep the head of the ranking SEL, run by run.

    --size alone means --method top.

    \b
    Example:
      snpselect cutoff rank.csv --method elbow -o cut.csv --plot cut.png
    """
