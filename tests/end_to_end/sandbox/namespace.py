import os


def in_own_namespace(world, script, *arguments, unshare=()):
    """Run a script that may mount, to stand in for another kind of host. The real one stays as it is."""
    as_root = ["--map-root-user"] if os.getuid() else []
    return world.execute("unshare", "--mount", *unshare, *as_root, "sh", "-c", script, "-", *arguments)
