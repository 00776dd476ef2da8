"""Reranking another system's n-best lists: reading them, adding features, tuning weights."""
