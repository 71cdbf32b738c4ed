"""From the records of a submission, and further runs, to the cause of each failure."""
