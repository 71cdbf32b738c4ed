"""Side-by-side timings. Run each module with `python -m benchmarks.NAME`."""
