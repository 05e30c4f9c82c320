"""Metrics that count words and characters."""
