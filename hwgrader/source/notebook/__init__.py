"""Jupyter notebooks as Python source."""
