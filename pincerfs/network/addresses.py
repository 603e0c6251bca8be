"""Where things are in a gated sandbox's network."""

# Some agents refuse a name that resolves into a private or reserved range. This block is ordinary, carries
# no public service, and exists only inside the sandbox.
ADDRESS_BLOCK = "28.180.0.0/16"
RESOLVER = "127.0.0.53"
# Above the range from which the kernel picks ports, so no program finds it taken.
GATE_PORT = 61080
