"""The Pincer paper's model baselines, beside this twin, on the persona data."""
