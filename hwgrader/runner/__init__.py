"""Running the tests on a submission. It returns records, and gives no marks."""
