"""Speed and memory, as ratios to a bare encoder. Run `python -m benchmarks --help`."""
