"""The metric interface and the built-in metrics."""
