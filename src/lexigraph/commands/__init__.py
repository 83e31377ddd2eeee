"""One module for each command of `lexigraph`."""
