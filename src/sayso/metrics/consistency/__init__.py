"""Metrics that check a response against its source."""
