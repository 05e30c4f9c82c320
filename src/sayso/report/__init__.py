"""Findings for people to read: terminal, HTML, plots and tables."""
