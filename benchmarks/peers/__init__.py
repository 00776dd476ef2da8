"""The programs that kerasmt is measured against. Those that need PyTorch run as scripts."""
