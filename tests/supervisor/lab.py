"""Three small agents over made-up facts, and short ways to script a model's plan."""

from typing import Literal

from benchside import Agent, Context, EntityColumn, Problem, Ref, Table
from benchside.testing import output

GENES = EntityColumn(type="Gene", id_column="gene", namespace="symbol")
SCREENS = {
    "liver": [("ALB1", 9.51), ("CYP7", 7.25), ("TTR2", 0.00312)],
    "kidney": [("UMD4", 8.5), ("CYP7", 6.75)],
    "bone": [],
}
TARGETS = {"ALB1": "albumab", "CYP7": "cyprinib", "UMD4": "umodine"}
Tissue = Literal["liver", "kidney", "bone"]

screens = Agent("screens", "Finds the hits of screens")
drugs = Agent("drugs", "Finds drugs for genes")
broken = Agent("broken", "Reads the plate reader")


@screens.tool(examples=["which genes were hits in the liver screen?"], yields=["Gene"])
def hits(ctx: Context, tissue: Tissue) -> Table:
    """List the hits of a screen."""
    return Table(["gene", "score"], SCREENS[tissue], title=f"Hits in {tissue}", entities=[GENES], ranking="by score")


@screens.tool(examples=["how large is the library?"])
def library_size(ctx: Context) -> Table:
    """Count the guides in the library."""
    return Table(["guides"], [[4200]], title="Library size")


@drugs.tool(examples=["which drugs target those genes?"], yields=["Drug"])
def targeting(ctx: Context, genes: Ref) -> Table:
    """Find the drugs that target some genes."""
    rows = [(TARGETS[gene.id], gene.id) for gene in ctx.entities(genes).members if gene.id in TARGETS]
    entities = [EntityColumn(type="Drug", id_column="drug", namespace="name"), GENES]
    return Table(["drug", "gene"], rows, title="Drugs", entities=entities)


@broken.tool(examples=["read the plate"])
def read_plate(ctx: Context) -> Table:
    """Read the plate."""
    raise Problem("The plate reader is jammed.")


AGENTS = (screens, drugs, broken)


def steps(*given):
    """A planner's decision, from (name, agent, task, *needs) tuples."""
    drafts = [{"name": name, "agent": agent, "task": task, "needs": list(needs)} for name, agent, task, *needs in given]
    return output({"kind": "steps", "steps": drafts})
