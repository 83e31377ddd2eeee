"""lexigraph against its peers. `make bench` runs everything; see docs/performance.md."""
