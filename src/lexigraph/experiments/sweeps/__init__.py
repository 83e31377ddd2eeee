"""Many jobs under one folder and one MLflow run."""
