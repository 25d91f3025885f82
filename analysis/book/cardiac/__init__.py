"""The study of Dong et al. (2023), repeated on the simulated cardiac registry."""
