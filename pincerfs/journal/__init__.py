"""The undo journal: what a prompt overwrites or deletes is saved first, and can be brought back.

A mount writes it (`recorder`), and `mountctl diff` and `undo` read it (`undo`). The two sides share only
files, so undo needs no mount and works after a crash. Git's refs and index are recorded and taken back by
what they mean, not as files (`git`).
"""
