"""Metrics that say where a RAG bot or an agent went wrong."""
