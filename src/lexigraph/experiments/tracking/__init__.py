"""Runs and their models in MLflow."""
