"""A starter's `pixi run check`: the public examples, and the rules of form that cost points.

authoring/checker.py packs these modules, with those that they import, into the starter's
check.pyz. They need NumPy alone, and know an assignment only by its Plan.
"""
