"""Config to cells to tasks: the only code that knows Hydra and joblib."""
