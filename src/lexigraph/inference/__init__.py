"""What follows a fit: calibration, review, explanations and serving."""
