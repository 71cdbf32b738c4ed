"""Grading a whole class: from the course system's download to the gradebook."""
