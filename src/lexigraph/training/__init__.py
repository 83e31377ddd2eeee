"""Training with Lightning. Prediction never imports this package."""
