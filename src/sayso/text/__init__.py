"""Words, sentences, stems and synonyms."""
