"""One trainer, and what it needs: corpora, negative samples, adapters and recipes."""
