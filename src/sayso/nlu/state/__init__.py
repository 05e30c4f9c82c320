"""Dialogue state tracking with TripPy (Heck et al. 2020). Labelling works without torch."""
