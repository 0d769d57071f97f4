"""An agent that reads no message, so that it always offers its form, behind a site with a real worker."""

from tests.supervisor.lab import drugs, screens

from benchside import Agent, Context, Table
from benchside.errors import BadArguments
from benchside.reader import Blank, Form, Proposal
from benchside_agents.supervisor.worker import Supervisor
from benchside_functions import wiring

GENES = [f"Expression of G{number}" for number in range(400)]
REFUSAL = "A plate has at most 96 wells."
plates = Agent("plates", "Reads plates")
plates.proposes(lambda ctx, clause: [])


@plates.tool()
def measure(ctx: Context, arm: str, genes: list[str], wells: float, stains: list[str]) -> Table:
    """Measure some genes."""
    return Table(["arm", "gene", "wells", "stains"], [[arm, gene, wells, " ".join(stains)] for gene in genes])


@plates.form
def form(ctx, clause):
    blanks = [
        Blank("arm", "Treatment arm", choices=["treated", "untreated"], required=True, value="untreated"),
        Blank("wells", "Wells to read", number=True, value=12),
        Blank("genes", "What to measure", choices=GENES, many=True, required=True),
        Blank("stains", "Stained with", choices=["DAPI", "GFP", "Hoechst"], many=True, value=["DAPI"]),
    ]
    return Form("Measure genes on a plate", blanks)


@plates.filled
def filled(ctx, kept, values):
    if values.get("wells", 0) > 96:
        raise BadArguments(REFUSAL)
    return Proposal("measure", {"wells": 1, "stains": [], **values}, "Measure genes", paraphrases=[])


def serve(site):
    site.start(real_worker=True)
    wiring._supervisor = Supervisor(site.platform, agents=[plates, screens, drugs])
    wiring._supervisor.migrate()
