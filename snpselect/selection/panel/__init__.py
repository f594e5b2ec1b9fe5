"""The greedy panel."""
