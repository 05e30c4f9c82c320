"""Running metrics over records, with a cache."""
