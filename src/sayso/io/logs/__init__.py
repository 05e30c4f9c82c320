"""The logs and exports of LLM systems, one format a module."""
