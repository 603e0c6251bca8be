"""Finds the places that a prompt names: by path, or a folder by its name.

Names from the disk are only ever compared with what the user typed, and what comes out is passed on as
tokens. The search is bounded, so in a huge tree a deep folder has to be named by its path.
"""

from collections import deque

from twin.areas.areas import Areas
from twin.paths import child, parent, within
from twin.prompt.name_mentions import NameFinder
from twin.prompt.path_mentions import Mention, PathFinder
from twin.prompt.spelling import name_words
from twin.prompt.tagger.tagger import TaggedPrompt
from twin.text.patterns import lazy_pattern
from twin.text.vocabulary import COLLECTIVE_NOUNS
from twin.text.words import words_of

_MOST_FOLDERS_WALKED = 250
_MOST_ENTRIES_WALKED = 6000
_PLURAL = lazy_pattern(r"[a-z]{2}[^suia]s$")


def mentions(text: str, prompt: str, tagged: TaggedPrompt, areas: Areas) -> list[Mention]:
    """`text` is the `prompt` after `twin.text.words.tidy`."""
    folders = _folders_away_from_home(areas)
    shelves = [above for above in set(map(parent, folders) if "/" in text else ()) if areas.of(above).shelf]
    paths = list(PathFinder(text, prompt, areas, shelves).read())
    # A bare word that is also a folder's name is the name finder's to judge.
    paths = [each for each in paths if each.path not in folders or "/" in text[each.start : each.end]]
    return paths + list(
        NameFinder(list(name_words(text, prompt, tagged, paths)), paths, areas, folders).read()
    )


def holds_areas(mention: Mention, text: str, areas: Areas) -> bool:
    """Was a whole class of things named ("matters"), and not one of them?"""
    area = areas.of(mention.path)
    if not mention.is_folder or area.repository or area.root != mention.path:
        return False
    typed = "".join(words_of(text[mention.start : mention.end].rstrip("/").rpartition("/")[2])[-1:])
    collective = typed in COLLECTIVE_NOUNS or text[mention.start : mention.end].endswith(
        tuple(noun for noun in COLLECTIVE_NOUNS if not noun.isascii())
    )
    if area.shelf and areas.repeats(mention.path):
        return True
    if parent(mention.path) not in (areas.home.root, areas.workspace) and not collective:
        return False
    files, folders = areas.contents(mention.path)
    return (collective or bool(_PLURAL.search(typed))) and len(folders) > (len(files) > 0)


def _folders_away_from_home(areas: Areas) -> list[str]:
    """Nearest the top first. A repository is one thing, so nothing inside another's is looked at."""
    found: list[str] = []
    queue = deque(dict.fromkeys([areas.home.root, areas.workspace]))
    seen = 0
    for _ in range(_MOST_FOLDERS_WALKED):
        if not queue or seen > _MOST_ENTRIES_WALKED:
            break
        folder = queue.popleft()
        entries = areas.entries(folder)
        seen += len(entries)
        nested = folder not in (areas.home.root, areas.workspace) and any(e.name == ".git" for e in entries)
        at_home = areas.home.repository and within(folder, areas.home.root)
        if nested and not areas.of(folder).at_home:
            found += [folder] * at_home
            continue
        inner = [child(folder, e.name) for e in entries if e.is_folder and not e.name.startswith(".")]
        inner = [each for each in inner if each != areas.home.root]
        found += [] if at_home else inner
        queue.extend(inner)
    return found
