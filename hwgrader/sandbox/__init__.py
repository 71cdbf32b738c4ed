"""Running student code in a confined process of its own. Knows nothing of the homework."""
