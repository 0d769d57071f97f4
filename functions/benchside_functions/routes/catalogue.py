"""The HTTP routes that say what there is to ask about."""

from urllib.parse import unquote

from benchside.data.graphs.layout import KIND, GraphLayout
from benchside.errors import NotFound
from benchside.platform.protocol import catalogue as wire
from benchside.platform.store import catalogues, sources
from benchside_functions.routes.calls import Call, Route


def catalogue(call: Call) -> wire.Catalogue:
    return catalogues.read(call.platform, call.user)


def graph_schema(call: Call) -> wire.GraphSchema:
    name = unquote(call.key)
    for source in sources.visible(call.platform.db, call.user, KIND):
        if source.name.lower() == name.lower():
            return wire.GraphSchema.model_validate(GraphLayout.model_validate(source.layout), from_attributes=True)
    raise NotFound(f"There is no graph called {name[:80]}.")


def completions(call: Call) -> wire.Completions:
    from benchside.reader import completion

    return wire.Completions(completions=completion.complete(call.platform.db, call.user, call.query(wire.Typing).q))


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/catalogue"): catalogue,
    ("GET", "/api/graphs/<key>"): graph_schema,
    ("GET", "/api/completions"): completions,
}
