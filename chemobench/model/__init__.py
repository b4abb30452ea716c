"""A cell fitted to all rows: making it, saving it, and predicting new samples."""
