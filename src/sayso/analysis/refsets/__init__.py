"""What the choice of references does to agreement with people."""
