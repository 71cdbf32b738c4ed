"""The three companion assignments: HW1, Regression Models and HW4."""
