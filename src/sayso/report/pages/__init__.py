"""What each command has to say, as a `Report`."""
