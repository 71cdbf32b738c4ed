def pytest_configure(config):
    """Let plain pytest know the mark that @grades makes."""
    config.addinivalue_line("markers", "grades: what a test is worth, and to which function")
