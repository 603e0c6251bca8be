"""The user's side of the control socket."""
