"""The benchmarks behind docs/performance.md. Start reading at `__main__.py`."""
