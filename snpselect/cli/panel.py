from snpselect.cli.job_command import job_command


@job_command
def panel() -> None:
    """Choose a panel of markers from DATA, best first.

    Each marker is aimed at the classes still confused, so the first 24 or 48 are a panel too.

    \b
    Example:
      snpselect panel herd.bed --labels breeds.csv --size 96 --exclude-ambiguous -o panel.csv
    """
