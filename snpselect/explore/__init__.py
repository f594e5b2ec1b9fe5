"""Looking at data: PCA, sample checks and assay design."""
