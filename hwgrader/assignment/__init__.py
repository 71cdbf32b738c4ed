"""Reading an assignment's folder: its settings, its files and its named mistakes."""
