from snpselect.cli.job_command import job_command


@job_command
def fit() -> None:
    """Train the final classifier on DATA, and save it as JSON.

    Probabilities, and the bar for `unknown`, are calibrated by replaying the selection's recipe.
    That takes about as long as `evaluate`; --calibration fixed skips it, and the model says so.

    \b
    Example:
      snpselect fit herd.bed --labels breeds.csv --from panel.csv -o model.json
    """
