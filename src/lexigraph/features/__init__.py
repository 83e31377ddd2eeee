"""Stages that turn tokens into a model's main input."""
