"""Published models for early breast cancer."""
