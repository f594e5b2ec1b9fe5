from snpselect.cli.job_command import job_command


@job_command
def predict() -> None:
    """Assign the samples of NEW to a model's classes.

    Markers are matched by name and alleles by letter. Each sample's status is assigned,
    uncertain, unknown or low_call_rate. Where NEW has labels, the model is scored too.

    \b
    Example:
      snpselect predict june.vcf.gz --model model.json -o calls.csv
    """
