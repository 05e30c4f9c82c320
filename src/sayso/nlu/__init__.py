"""The DialoGLUE benchmark, and intent, slot and state models for a team's own data."""
