"""How each preset was trained. Run these from the root of a checkout."""
