"""Finding, loading and batching neural models."""
