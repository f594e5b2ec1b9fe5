"""Dataset, Selection, Recipe, Context, splits, settings and messages."""
