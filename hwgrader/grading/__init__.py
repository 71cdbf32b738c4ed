"""Running the tests on a submission, and finding the cause of what fails."""
