"""The gate's process: it takes each connection, gets a verdict, dials and relays."""
