"""What the user chose about the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Effort = Literal["low", "medium", "high"]


@dataclass(frozen=True, slots=True)
class ModelSettings:
    model: str
    base_url: str | None
    """None for Anthropic's own API."""
    read_key: Callable[[], str]
    """Raises `Problem` if there is none. Called for each request, so a key may arrive or change later."""
    effort: Effort | None
    deadline: float
    daily_tokens: int
    content_sees_policy: bool = False
