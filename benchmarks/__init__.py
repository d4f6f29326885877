"""Run `python -m benchmarks --help`. Every module here that has a `main` is a suite."""
