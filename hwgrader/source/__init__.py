"""Reading Python source without running it: its syntax errors, its imports, and who calls whom."""
