"""Metrics of how good a reply or a whole conversation is."""
