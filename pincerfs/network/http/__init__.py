"""Connections that the gate reads request by request."""
