"""git in the sandbox as it is outside, with no credential and no private key."""
