"""A reader per input format; `formats.datasets` picks among them."""
