"""Tables in and out, the mapping from columns to records, and downloads."""
