"""Small networks on top of a frozen encoder."""
