"""From scores to findings: summaries, agreement with people, comparisons."""
