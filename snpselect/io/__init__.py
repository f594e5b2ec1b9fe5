"""Files in and out. No other package parses or writes one."""
