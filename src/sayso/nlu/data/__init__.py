"""DialoGLUE's data sets and splits, and a team's own examples."""
