"""Git's objects, behind the gate."""
