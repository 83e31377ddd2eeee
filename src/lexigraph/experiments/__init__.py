"""From a config to a scored run: jobs, splits, evaluation, sweeps and tracking."""
