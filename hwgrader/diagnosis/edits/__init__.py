"""Single edits of a function, of the kinds that undo a mistake.

Each has a cost, by which they are tried: about 1 undoes a common mistake, and 5 a far-fetched one.
"""
