"""Recipe replay, metrics, comparison, calibration and PCA."""
