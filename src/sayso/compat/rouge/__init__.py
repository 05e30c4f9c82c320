"""ROUGE-1.5.5.pl: its configuration, summary files, averaging and output."""
