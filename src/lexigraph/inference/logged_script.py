"""MLflow copies this file into each logged model, and runs it. So what it imports must never move."""

from mlflow.models import set_model

from lexigraph.inference.serving import Served

set_model(Served())
