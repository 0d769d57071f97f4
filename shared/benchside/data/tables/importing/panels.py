"""Works out which genes were looked at in which sample, for a table of mutations or structural variants."""

from psycopg.sql import SQL, Composable, Identifier, Literal

from benchside.data.tables import storage
from benchside.data.tables.importing import cbioportal, headers
from benchside.data.tables.layout import Column, Coverage, TableLayout
from benchside.data.tables.versions import Draft

EVERYTHING = "all genes"
_WHOLE = r"^(all genes|w[egx]s|whole.?(exome|genome).*)$"
# The column of the gene panel matrix, and the case list, for each kind of finding.
_PROFILES = {"mutation": ("mutations", "sequenced"), "structural variant": ("structural_variants", "sv")}


def cover(draft: Draft, study: cbioportal.Study, fresh: set[str], earlier: dict[str, Coverage]) -> None:
    """`earlier` is each table's coverage in the last version, from which is kept what these files do not say again."""
    layout = draft.layout
    kinds = {table.name: cbioportal.kind([c.header for c in table.columns], table.file) for table in layout.tables}
    assigned = next((table for table in layout.tables if kinds[table.name] == "panel assignment"), None)
    for table in [table for table in layout.tables if kinds[table.name] in _PROFILES or table.matrix]:
        owners = [j for j in layout.joins if j.table == table.name and "sample" in j.column]
        genes = [column for column in table.columns if column.entity == "Gene" and "symbol" in column.name]
        old = earlier.get(table.name)
        touched = fresh & {table.name, assigned and assigned.name, *(join.parent for join in owners)}
        if old and table.matrix and not (table.name in fresh or study.panels):
            continue
        if not (touched or study.panels or study.cases):
            continue
        was = [layout.table(name) for name in (old.panels, old.members)] if old else []
        layout.tables = [each for each in layout.tables if all(each is not gone for gone in was)]
        table.coverage = None
        if not owners or not genes:
            continue
        if table.matrix:
            _cover_matrix(draft, table, genes[0], assigned, study)
            continue
        profile, case_list = _PROFILES[kinds[table.name]]
        samples = layout.table(owners[0].parent)
        said = assigned if assigned and any(column.name == profile for column in assigned.columns) else None
        query = _assignments(samples, said, profile, study.cases.get(case_list), was[0] if was else None)
        if query is None:
            draft.note(
                f"{table.name}: no file says which genes were looked at, so all are taken to be, in every sample."
            )
            continue
        panels = _table(draft, f"{table.name}_profiled", "profiled sample", ["sample_id", "panel"], query)
        query = _members(table, owners[0].column, genes, panels, study, was[1] if was else None)
        members = _table(draft, f"{table.name}_panels", "panel gene", ["panel", "gene", "listed"], query)
        unlisted = SQL(
            "SELECT DISTINCT panel FROM {} WHERE panel NOT IN (SELECT panel FROM {} WHERE listed) ORDER BY 1"
        ).format(storage.rows(panels), storage.rows(members, "m"))
        guessed = [row["panel"] for row in draft.tx.execute(unlisted)]
        table.coverage = _coverage(genes[0], panels, members, inferred=bool(guessed))
        if guessed:
            draft.note(
                f"{table.name}: the genes of {', '.join(guessed[:10])} were not given, so each panel is taken to cover "
                "only the genes found on it, and other genes are unknown. Import the gene panel files to settle it."
            )


def _coverage(gene: Column, panels: TableLayout, members: TableLayout, *, inferred: bool) -> Coverage:
    return Coverage(
        column=gene.name,
        panels=panels.name,
        panel_owner="sample_id",
        panel="panel",
        members=members.name,
        member_panel="panel",
        member="gene",
        inferred=inferred,
    )


def _cover_matrix(
    draft: Draft, table: TableLayout, gene: Column, assigned: TableLayout | None, study: cbioportal.Study
) -> None:
    """A gene was looked at where it has a value, and samples with the same such genes share a panel."""
    measured = SQL("SELECT t.sample_id, t.{0} AS gene FROM {1} WHERE t.{0} IS NOT NULL").format(
        Identifier(gene.name), storage.rows(table)
    )
    if assigned and table.row == "copy number call" and any(column.name == "cna" for column in assigned.columns):
        # These files have 0 also for the genes that a sample's panel lacks.
        for panel, listed in study.panels.items():
            measured += SQL(
                " AND (t.{} = ANY({}::text[]) OR t.sample_id NOT IN (SELECT sample_id FROM {} WHERE cna::text = {}))"
            ).format(Identifier(gene.name), Literal(listed), storage.rows(assigned, "a"), Literal(panel))
        if not study.panels:
            draft.note(f"{table.name}: without gene panel files, 0 is taken as measured, even off a sample's panel.")
    query = SQL(
        """SELECT sample_id, 'set ' || dense_rank() OVER (ORDER BY count(*), sum(hashtextextended(gene, 0)))
           FROM ({}) m GROUP BY 1"""
    ).format(measured)
    panels = _table(draft, f"{table.name}_profiled", "profiled sample", ["sample_id", "panel"], query)
    query = SQL(
        """SELECT DISTINCT panel, gene, true FROM ({}) m
           JOIN (SELECT panel, min(sample_id) AS sample_id FROM {} GROUP BY 1) p USING (sample_id)"""
    ).format(measured, storage.rows(panels))
    members = _table(draft, f"{table.name}_panels", "panel gene", ["panel", "gene", "listed"], query)
    table.coverage = _coverage(gene, panels, members, inferred=False)


def _assignments(
    samples: TableLayout, matrix: TableLayout | None, profile: str, cases: list[str] | None, old: TableLayout | None
) -> Composable | None:
    """Each profiled sample with its panel. One that is in the case list and has no panel was sequenced whole."""
    key = Identifier(str(samples.key))
    source, panel = storage.rows(samples), SQL("NULL")
    if matrix:
        source += SQL(" LEFT JOIN (SELECT sample_id, min({}::text) AS panel FROM {} GROUP BY 1) m").format(
            Identifier(profile), storage.rows(matrix)
        ) + SQL(" ON m.sample_id = t.{}").format(key)
        panel = SQL("m.panel")
    elif any(column.name == "gene_panel" for column in samples.columns) and profile == "mutations":
        panel = SQL("t.gene_panel::text")
    elif cases is None and old is None:
        return None
    otherwise: Composable
    if cases is not None:
        otherwise = SQL("CASE WHEN t.{} = ANY({}::text[]) THEN {} END").format(key, Literal(cases), Literal(EVERYTHING))
    elif old:
        source += SQL(" LEFT JOIN {} ON o.sample_id = t.{}").format(storage.rows(old, "o"), key)
        otherwise = SQL("CASE WHEN o.panel = {0} THEN {0} END").format(Literal(EVERYTHING))
    else:
        otherwise = SQL("NULL")
    return SQL("SELECT * FROM (SELECT t.{}, coalesce({}, {}) AS panel FROM {}) found WHERE panel IS NOT NULL").format(
        key, panel, otherwise, source
    )


def _members(
    table: TableLayout,
    owner: str,
    genes: list[Column],
    panels: TableLayout,
    study: cbioportal.Study,
    old: TableLayout | None,
) -> Composable:
    pairs = [(panel, gene) for panel, listed in study.panels.items() for gene in listed]
    given = SQL("SELECT * FROM unnest({}::text[], {}::text[]) AS given (panel, gene)").format(
        Literal([panel for panel, _ in pairs]), Literal([gene for _, gene in pairs])
    )
    if old:
        given += SQL(" UNION SELECT panel, gene FROM {} WHERE listed AND panel <> ALL({}::text[])").format(
            storage.rows(old), Literal(list(study.panels))
        )
    return SQL(
        """WITH listed AS ({given} UNION SELECT panel, NULL FROM {panels} WHERE panel ~* {whole})
           SELECT panel, gene, true FROM listed
           UNION SELECT p.panel, seen.gene, false
           FROM {findings} JOIN {panels} ON p.sample_id = t.{owner}, unnest(ARRAY[{genes}]) AS seen (gene)
           WHERE seen.gene IS NOT NULL AND p.panel NOT IN (SELECT panel FROM listed) ORDER BY 1, 2"""
    ).format(
        given=given,
        panels=storage.rows(panels, "p"),
        whole=Literal(_WHOLE),
        findings=storage.rows(table),
        owner=Identifier(owner),
        genes=SQL(", ").join(Identifier("t", gene.name) for gene in genes),
    )


def _table(draft: Draft, name: str, row: str, names: list[str], query: Composable) -> TableLayout:
    columns = [Column(name=each, type="boolean" if each == "listed" else "text") for each in names]
    name = headers.sql_name(name, "panels", [table.name for table in draft.layout.tables])
    table = TableLayout(name=name, row=row, columns=columns, auxiliary=True)
    storage.fill(draft.tx, table, query)
    draft.layout.tables.append(table)
    return table
