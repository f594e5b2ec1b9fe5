"""A file per classifier; calibration, the saved model and its calls."""
