"""A named set of migrations. sqlite-utils applies and records them, but is loaded only when one is due."""

import sqlite3
from collections.abc import Callable

Step = Callable[[sqlite3.Connection], None]


class Migrations:
    """The names of the set and of its steps are stored, and must never change."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.steps: dict[str, Step] = {}

    def step(self, function: Step) -> Step:
        self.steps[function.__name__] = function
        return function

    def applied(self, sql: sqlite3.Connection) -> set[str]:
        if not sql.execute("SELECT 1 FROM sqlite_master WHERE name = '_sqlite_migrations'").fetchone():
            return set()
        rows = sql.execute("SELECT name FROM _sqlite_migrations WHERE migration_set = ?", (self.name,))
        return {name for (name,) in rows}

    def apply(self, sql: sqlite3.Connection) -> None:
        import sqlite_utils

        migrations = sqlite_utils.Migrations(self.name)
        for name, function in self.steps.items():

            def migrate(db: sqlite_utils.Database, function: Step = function) -> None:
                function(sql)

            migrations(name=name)(migrate)
        migrations.apply(sqlite_utils.Database(sql, execute_plugins=False))
