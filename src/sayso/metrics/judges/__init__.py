"""An LLM as the judge, at any OpenAI-compatible endpoint."""
