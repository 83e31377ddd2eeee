"""`python -m src.run ...` is `lexigraph run ...`."""

import sys

from lexigraph.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
