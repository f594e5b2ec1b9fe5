from snpselect.cli.job_command import job_command


@job_command
def convert() -> None:
    """Store DATA, with its labels and groups, as Parquet.

    Every command reads every format, so this is never required. It saves parsing a large text
    file again, and repeating the flags that say how to read it.

    \b
    Example:
      snpselect convert FinalReport.txt --labels breeds.xlsx -o herd.parquet
    """
