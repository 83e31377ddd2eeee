"""Seeded damage to texts, links or features, for robustness studies."""
