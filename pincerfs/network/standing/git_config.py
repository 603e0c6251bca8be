"""The remotes that a repository's settings name, read without starting git."""

import os
import re
from collections.abc import Iterator

from pincerfs.git.dirs import common_dir, git_dir_of, read_small
from twin.hosts.destination import Destination, of_url

_remote_sections = re.compile(r'(?mi)^\s*\[remote "[^\n]*?"\]((?:.*\n?)(?:(?!\s*\[).*\n?)*)').findall
_urls = re.compile(r'(?mi)^\s*(?:push)?url\s*=\s*"?([^\s"]+)').findall
_scp_like = re.compile(r"(?:[^@/]+@)?([^:/@]+):(?!//)").match


def config_of(work_tree: str) -> str | None:
    git_dir = git_dir_of(work_tree)
    return git_dir and os.path.join(common_dir(git_dir), "config")


def remotes_in(config: str) -> Iterator[tuple[str, Destination]]:
    """Each with its scheme."""
    for section in _remote_sections(read_small(config).decode(errors="replace")):
        for url in _urls(section):
            whole = f"ssh://{short[1]}" if (short := _scp_like(url)) else url
            if destination := of_url(whole):
                yield whole.partition(":")[0].lower().rpartition("+")[2], destination
