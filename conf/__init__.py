"""Hydra configuration, installed as `lexigraph.conf`."""
