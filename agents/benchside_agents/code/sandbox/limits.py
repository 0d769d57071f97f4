"""What one run may use."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from benchside import Context, Problem

MOST_CODE_CHARACTERS = 20_000
MOST_PRINTED_CHARACTERS = 20_000
MOST_OUTPUT_CHARACTERS = 30_000_000
MOST_OUTPUTS = 10
MOST_POINTS = 100_000
MOST_CALLS_DEEP = 1000


class Limits(BaseModel):
    """The agent's settings."""

    model_config = ConfigDict(extra="forbid")

    seconds: float = Field(30, gt=0, le=600)
    memory_mb: int = Field(512, ge=16)
    cells: int = Field(1_000_000, ge=1)
    """Rows times columns, over all of a run's inputs."""

    @classmethod
    def of(cls, ctx: Context) -> "Limits":
        try:
            return cls.model_validate(dict(ctx.settings))
        except ValidationError as error:
            fault = error.errors()[0]
            raise Problem(
                f"The setting agents.{ctx.agent}.settings.{fault['loc'][0]} is wrong: {fault['msg']}."
            ) from None
