"""Parts on disk: the stage cache and saved models."""
