"""Grading a whole class: from the course system's download to the marks that go back."""
