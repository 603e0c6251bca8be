"""Joins the agent's version of a held file with what is in the real one."""
