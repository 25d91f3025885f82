"""One equation that starts from the published models, and moves as far as the data support."""
