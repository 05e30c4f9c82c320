"""Agreement with one rating: rows pooled, within items, and between systems."""
