"""Assignment folders: reading them, and what is made from them."""
