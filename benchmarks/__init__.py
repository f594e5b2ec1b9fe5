"""Speed and quality beside peers. docs/benchmarks.md has the method and the current figures."""
