"""From the user's settings to a model client. Importing this loads neither trio nor the SDK."""

import os
from functools import partial
from typing import TYPE_CHECKING, cast

from pincerfs.config.settings import Settings
from pincerfs.host.xdg import config_folder
from twin.claude.api.settings import Effort, ModelSettings
from twin.errors import Problem

if TYPE_CHECKING:
    from twin.areas.tree import TreeReader
    from twin.claude.api.client import ModelClient
    from twin.store.connection import Store
    from twin.twin import Twin
    from twin.votes.content.vote import ContentVote


def read_key(settings: Settings) -> str:
    """The API key. A key file lies in the settings folder, because no agent ever sees that."""
    source, _, name = settings.claude_key_source.partition(":")
    if source == "env":
        place, key = f"${name}", os.environ.get(name, "")
    else:
        place = str(config_folder() / name)
        try:
            key = (config_folder() / name).read_text("utf-8-sig", "replace")
        except OSError as error:
            raise Problem(f"cannot read the API key in {place}: {error.strerror}; put it there") from error
    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Problem(f"{place} holds no API key; put one there, or change claude_key_source")
    return key


def model_settings(settings: Settings) -> ModelSettings:
    return ModelSettings(
        model=settings.claude_model,
        base_url=settings.claude_base_url or os.environ.get("ANTHROPIC_BASE_URL") or None,
        read_key=partial(read_key, settings),
        effort=None if settings.claude_effort == "none" else cast(Effort, settings.claude_effort),
        deadline=settings.claude_deadline,
        daily_tokens=int(settings.claude_daily_tokens),
        content_sees_policy=settings.claude_content_sees_policy,
    )


def open_client(store: "Store", settings: Settings) -> "ModelClient":
    from twin.claude.api.client import ModelClient

    return ModelClient(store, model_settings(settings))


def open_claude_twin(
    store: "Store", workspace: str, layout: "TreeReader", content: "ContentVote", settings: Settings
) -> "Twin":
    from twin.claude.adviser import twin_with_claude

    return twin_with_claude(store, workspace, layout, content, open_client(store, settings))
