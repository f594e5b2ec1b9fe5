from snpselect.cli.job_command import job_command


@job_command
def qc() -> None:
    """Keep the sound markers of DATA, and report doubtful samples.

    Markers are kept by call rate, frequency, linkage and chromosome. NAME.samples.csv gives
    each sample's call rate, duplicates, close relatives and likely mislabel; pass it to --groups.

    \b
    Example:
      snpselect qc herd.bed --labels breeds.csv --max-r2 0.8 --chromosomes 1-18 -o qc.csv
    """
