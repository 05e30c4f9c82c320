"""The rules of `sayso check`, and how each is judged."""
