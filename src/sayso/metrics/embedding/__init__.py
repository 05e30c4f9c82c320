"""Metrics that compare an encoder's vectors."""
