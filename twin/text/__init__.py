"""Word handling that the PRF and the prompt parser share."""
