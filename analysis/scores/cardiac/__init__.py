"""Published models for cardiac surgery."""
