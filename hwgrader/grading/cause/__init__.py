"""Why a function fails: a named mistake, a relation of values, or one edit of its code."""
