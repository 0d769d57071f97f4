"""One request to an HTTP route."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from benchside.errors import BadRequest, TooLarge
from benchside.platform.protocol import routes as wire
from benchside.platform.services import Platform
from benchside.wording import explain

_Model = TypeVar("_Model", bound=BaseModel)
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Call:
    platform: Platform
    user: str
    key: str
    """The id in the path, if there is one."""
    parameters: dict[str, str]
    content: bytes
    part: str = ""
    """The second name in the path, if there is one."""

    @property
    def curator(self) -> bool:
        return self.platform.settings.is_curator(self.user)

    def query(self, model: type[_Model]) -> _Model:
        try:
            return model.model_validate({name: value for name, value in self.parameters.items() if value})
        except ValidationError as error:
            raise BadRequest(explain(error)) from None

    def body(self, model: type[_Model]) -> _Model:
        if len(self.content) > wire.BODY_BYTES:
            raise TooLarge(f"A request's body may have at most {wire.BODY_BYTES:,} bytes.")
        try:
            return model.model_validate_json(self.content)
        except ValidationError as error:
            raise BadRequest(explain(error)) from None


def fitting(items: Iterable[_Item]) -> list[_Item]:
    """As many as fit in a response, where the body is a JSON string inside more JSON."""
    page: list[_Item] = []
    room = wire.PAGE_BYTES
    for item in items:
        if (room := room - len(json.dumps(to_json(item).decode()))) < 0:
            if not page:
                raise TooLarge(f"One item here is over a page's {wire.PAGE_BYTES:,} bytes. Download it instead.")
            break
        page.append(item)
    return page


Route = Callable[[Call], BaseModel | None]
