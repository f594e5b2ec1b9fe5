"""Frequencies, likelihoods and kinship: NumPy on plain arrays."""
