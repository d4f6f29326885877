"""What the suites share: cases, contenders, subprocesses and tables."""
