"""Published models and screening criteria for lung cancer."""
