"""Benchmarks, training scripts and a local broker. Run each as `python -m tools.NAME`."""
