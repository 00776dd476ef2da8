"""Translating a file into the same format."""

from kerasmt.documents.translating import translate_file

__all__ = ["translate_file"]
