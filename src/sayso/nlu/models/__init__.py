"""The trainable models: intents, slots and TOP trees, and what they share with TripPy."""
