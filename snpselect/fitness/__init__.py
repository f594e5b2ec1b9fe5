"""Fast cross-validated scores for the searches."""
