"""Results in and out of MLflow. No other package knows it."""

import os

# MLflow reads these as it is imported, and would otherwise call home.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
