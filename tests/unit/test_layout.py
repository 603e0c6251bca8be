"""What keeps the source easy to find one's way in. The order of imports is checked by `./dev lint`."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]
MODULES = [
    file
    for package in ("twin", "pincerfs", "hints", "mountctl")
    for file in (ROOT / package).rglob("*.py")
    if file.name != "__init__.py"
]


def test_no_folder_but_the_commands_has_more_than_twelve_modules():
    sizes = Counter(str(file.parent.relative_to(ROOT)) for file in MODULES)
    assert [folder for folder, size in sizes.items() if size > 12] == ["mountctl/commands"]


def test_a_class_name_has_one_meaning():
    tops = (node for file in MODULES for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in tops if isinstance(node, ast.ClassDef) and node.name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other():
    graph = grimp.build_graph(
        "twin", "pincerfs", "hints", "mountctl", cache_dir=None, exclude_type_checking_imports=True
    )
    TopologicalSorter(
        {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    ).prepare()
