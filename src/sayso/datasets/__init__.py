"""Public data sets with human ratings."""
