"""Git's history, open object by object: one that holds a closed file is judged like that file."""
