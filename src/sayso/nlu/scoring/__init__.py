"""Scoring submissions, and tables of predicted and true labels."""
