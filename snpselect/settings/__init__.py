"""What the user can set, and the record of what was set."""
