"""What git knows about a workspace, learned without letting the repository run anything."""

from mountctl.git.folders import history_of, outside_git_dirs
from mountctl.git.history import Findings, scan_history
from mountctl.git.tracking import Snapshot, snapshot

__all__ = ["Findings", "Snapshot", "history_of", "outside_git_dirs", "scan_history", "snapshot"]
