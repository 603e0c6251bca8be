"""Finding the prompt among an agent's arguments.

What is found counts as the user's own words, so doubt goes one way: the word after an unknown option is
taken for its value. At worst a prompt is missed, and the twin asks.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from mountctl.agents.profile import Arguments


def values_of(words: Sequence[str], options: Sequence[str], syntax: Arguments) -> Iterator[str]:
    option = ""
    for word in takewhile("--".__ne__, words):
        value, joined = word, ""
        if word.startswith("-"):
            option, joined, value = word.partition("=")
            if not joined:
                continue
        if option in options:
            yield value
        option = option if option in syntax.lists else ""


def prompt_in(words: Sequence[str], syntax: Arguments) -> str:
    prompts: list[str] = []
    positional: list[str] = []
    option = ""
    for place, word in enumerate(words):
        if word == "--":
            positional += words[place + 1 :]
            break
        if word.startswith("-") and word != "-":
            option, joined, value = word.partition("=")
            if joined and option in syntax.prompt_options:
                prompts.append(value)
            if option in syntax.switches or (joined and option not in syntax.lists):
                option = ""
        elif not option:
            positional.append(word)
        elif option not in syntax.lists:
            if option in syntax.prompt_options:
                prompts.append(word)
            option = ""
    takes_prompt = syntax.positional
    if positional and positional[0] in syntax.subcommands:
        takes_prompt, positional = True, positional[1:]
    if takes_prompt and positional and positional[0] not in syntax.no_prompt:
        prompts += positional
    return " ".join(prompt for prompt in prompts if prompt != "-")
