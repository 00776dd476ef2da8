"""The fast paths behind the layers and search, and what differs between the backends."""
