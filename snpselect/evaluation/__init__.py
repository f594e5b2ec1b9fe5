"""Measuring, and nothing else: protocols, metrics, comparisons and confounders."""
