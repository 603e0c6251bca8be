"""What a gated sandbox is given: its resolver, its certificates and stand-ins for secrets."""
