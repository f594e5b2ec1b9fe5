"""What every tabular format shares: lines, cells, layout and values."""
