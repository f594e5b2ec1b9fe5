from snpselect.cli.job_command import job_command


@job_command
def export() -> None:
    """Write a panel for PLINK, an assay order or another tool.

    `extract` is a list for plink --extract. `plink`, `csv`, `vcf` and `genepop` are the panel's
    data. `assay` gives positions, alleles, class frequencies and stand-in markers.

    \b
    Example:
      snpselect export herd.bed --labels breeds.csv --from panel.csv --format assay -o order.csv
    """
