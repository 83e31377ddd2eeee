"""The only code that reads the config: it checks it, and builds parts from it."""
