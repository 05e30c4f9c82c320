"""`faithfulness`: from a record to claims and evidence, their tags, and one calibrated score."""
