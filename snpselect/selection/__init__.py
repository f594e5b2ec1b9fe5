"""Choosing markers: pure functions from data and selections to a selection."""
