"""Datasets, selections and the arithmetic that several layers share."""
