"""How each learned metric is trained."""
