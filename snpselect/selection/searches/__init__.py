"""Searches for a subset, and their fitness."""
