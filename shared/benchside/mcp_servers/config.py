"""An MCP server as the YAML file names it."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, StrictBool, model_validator

_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class McpServer(BaseModel):
    """Tools are named here as the server names them."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    description: str = Field(min_length=1)

    command: str | None = Field(None, min_length=1)
    args: list[str] = []
    env: dict[_Variable, str] = {}
    pass_env: list[_Variable] = []
    """Variables copied from the worker's environment."""
    secrets: list[_Variable] = []
    """Variables set to the agent's secrets of the same names."""

    url: HttpUrl | None = None
    bearer_secret: _Variable | None = None
    """The name of the agent's secret that holds the token."""

    tools: list[str] | None = Field(None, min_length=1)
    read_only: StrictBool | list[str] = False
    examples: dict[str, list[str] | dict[str, dict[str, Any]]] = {}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either a command or a url")
        for key in ("args", "env", "pass_env", "secrets") if self.url else ("bearer_secret",):
            if getattr(self, key):
                raise ValueError(f"{key} does not go with a {'url' if self.url else 'command'}")
        if self.url and (self.url.username or self.url.password):
            raise ValueError("the url must hold no user name or password; use bearer_secret")
        if self.tools and (left_out := self.named_tools - set(self.tools)):
            raise ValueError(f"{min(left_out)} is in read_only or examples, but not in tools")
        return self

    @property
    def named_tools(self) -> set[str]:
        return {*(self.tools or ()), *self.examples, *(self.read_only if isinstance(self.read_only, list) else ())}

    def is_read_only(self, tool: str) -> bool:
        return self.read_only if isinstance(self.read_only, bool) else tool in self.read_only
