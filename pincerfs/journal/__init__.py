"""The undo journal: what a task overwrites or deletes is saved first, and can be brought back.

A mount writes (`recorder`, `log`, `copies`, `shelf`); `mountctl diff` and `undo` read (`replay` builds a
`tree`; `survey` and `plan` hold it against the disk; `restore` acts). The two sides share only files, so undo
needs no mount and works after a crash.
"""
