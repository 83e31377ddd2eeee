"""Stages that build a graph, and attach new rows to it."""
