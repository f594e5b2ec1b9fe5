"""Expression values."""
