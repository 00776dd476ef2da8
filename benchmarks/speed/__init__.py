"""Speed beside the peers. Run it with nothing else running."""
