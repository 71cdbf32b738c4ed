"""The HW2 grader: a hidden-test pytest suite, and the commands that run it."""
