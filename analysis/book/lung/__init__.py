"""The lung cancer thesis, repeated on simulated people whose true risk is known."""
