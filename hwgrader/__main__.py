"""`python -m hwgrader`."""

import os
import sys

if __name__ == "__main__":
    # `-m` searches the current folder first. If that is a student's, their numpy.py or
    # random.py would run inside the grader.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    from hwgrader.cli import main

    sys.exit(main())
