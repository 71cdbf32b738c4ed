"""The hidden tests: one file for each problem, and the checks that the two share."""
