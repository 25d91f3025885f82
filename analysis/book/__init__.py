"""All that serves only the book. The library never imports it."""
