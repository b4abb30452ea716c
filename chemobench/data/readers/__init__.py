"""One reader for each kind of file. `source.read` chooses among them."""
