"""Downloads, archives and attempts: which source is graded."""
