"""The selection steps: pure functions from data and selections to a selection."""
