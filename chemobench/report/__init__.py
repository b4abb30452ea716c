"""Results to tables, figures and HTML. Nothing here refits a model."""
