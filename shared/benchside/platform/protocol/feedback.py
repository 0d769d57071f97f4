"""What a user thought of an answer."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

COMMENT_CHARACTERS = 4000


class Feedback(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    turn: str = Field(max_length=100)
    rating: Literal["good", "bad"] | None = Field(description="Null takes it back, with its comment.")
    comment: str = Field("", max_length=COMMENT_CHARACTERS, pattern=r"^[^\x00]*$")


class ThreadFeedback(BaseModel):
    feedback: list[Feedback]
