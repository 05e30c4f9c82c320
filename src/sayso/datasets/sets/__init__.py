"""One module per collection, each with a `DATASETS` list."""
