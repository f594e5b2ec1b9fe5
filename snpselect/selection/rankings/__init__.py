"""A file per ranking."""
