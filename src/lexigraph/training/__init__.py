"""Learners, and how their networks are trained: with Lightning, or in the dual."""
