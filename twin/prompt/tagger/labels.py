"""What the tagger can say of a word and of a prompt. The order is that of the model's outputs."""

from enum import StrEnum


class Role(StrEnum):
    """What the sentence does with a place. The values are the letters that the training examples use."""

    TOPIC = "t"  # "the tests still fail"
    READ = "r"  # "summarize Delgado", "you may open Okafor"
    CHANGE = "w"  # "update the docs", "infra is fair game"
    DELETE = "d"  # "clear out the old drafts in Okafor"
    VIEW = "v"  # "read the spec, but don't edit it"
    ONLY_CHANGE = "o"  # "only touch the frontend"
    ONLY_READ = "l"  # "read nothing but docs/"
    PASSING = "n"  # "I'm in court on Delgado all day"
    SET_ASIDE = "s"  # "Okafor can wait", "try not to change the API"
    KEEP_OUT = "x"  # "I'm walled off from Acme"
    HANDS_OFF = "h"  # "don't touch infra"
    NO_CHANGES = "c"  # "vendor/ is read-only"
    NO_DELETES = "k"  # "don't delete the backups"


LIMITING = frozenset(Role) - {Role.TOPIC, Role.READ, Role.CHANGE, Role.DELETE, Role.PASSING}


class Cue(StrEnum):
    """What a prompt says of the whole task. Several can hold at once."""

    CHANGE = "change"  # "now implement it"
    READ_ONLY = "read-only"  # "just look, don't change anything"
    NO_DELETES = "no-delete"  # "don't delete anything"
    GO_AHEAD = "go-ahead"  # "yes, do it"
    LIFT_ALL = "lift-all"  # "you can edit anything now"
    MOVE_ON = "move-on"  # "sorry, wrong client"
