"""The Pincer paper's evaluation, on seeded, model-labelled histories."""
