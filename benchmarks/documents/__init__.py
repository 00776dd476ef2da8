"""The figures of `docs/documents.md`."""
