import { useState } from "preact/hooks";
import { Failed, useLoaded } from "../results/loading";
import { useSession } from "../state/session";
import { type Cell, count, counted, legible } from "../text/format";
import { Download } from "../views/Download";
import { Working } from "../views/TurnView";
import type { AtlasDetail, ColumnDetail, Rows, TableDetail } from "../wire/generated";
import { Ask } from "./asking";
import { Listing } from "./Listing";

const PREVIEW_ROWS = 10;
const PREVIEW_COLUMNS = 100;
const FEW_VALUES = 4;

export function Atlas({ name }: { name: string }) {
  const { api } = useSession();
  const [picked, setPicked] = useState(0);
  const { value, problem, retry } = useLoaded(() => api.call<AtlasDetail>(["atlases", name]), [name]);
  if (problem) return <Failed text={`The tables cannot be shown. ${problem}`} retry={retry} />;
  const table = value?.tables[picked];
  if (!value || !table) return <Working text="Loading the tables" />;
  const join = value.joins.find((each) => each.table === table.name);
  const describe = (column: string) => (
    <Ask
      name={column}
      text={`Describe the column ${column} in ${name}`}
      call={{ agent: "atlas", tool: "describe", arguments: { atlas: name, table: table.name, column } }}
    />
  );
  return (
    <>
      <div class="actions">
        <select aria-label="Table" value={picked} onChange={(event) => setPicked(Number(event.currentTarget.value))}>
          {Array.from(value.tables.entries(), ([at, each]) => (
            <option key={each.name} value={at}>
              {each.name} ({counted(each.rows, "row")})
            </option>
          ))}
        </select>
        <small>
          {table.row !== "row" && `One row for each ${table.row}. `}
          {join && `Each belongs to a row of ${join.parent}, by ${join.column}.`}
        </small>
        <Download label="Download CSV" link={() => api.call(["atlases", name, "tables", table.name, "download"])} />
      </div>
      <Listing
        key={`columns ${table.name}`}
        title="Columns"
        heads={["Column", "Meaning", "Type", "Values", "Missing"]}
        rows={table.columns}
        words={(column) => `${column.name} ${column.title} ${column.description}`}
        cells={(column) => [
          describe(column.name),
          <>
            {column.title} <small>{column.description}</small>
          </>,
          [column.type, column.unit].filter(Boolean).join(", "),
          valuesOf(column),
          count(column.missing),
        ]}
      />
      <Preview key={`rows ${table.name}`} atlas={name} table={table} />
    </>
  );
}

function Preview({ atlas, table }: { atlas: string; table: TableDetail }) {
  const { api } = useSession();
  const load = () => api.call<Rows>(["atlases", atlas, "tables", table.name, "rows"], { limit: `${PREVIEW_ROWS}` });
  const { value, problem, retry } = useLoaded(load, []);
  if (problem) return <Failed text={`The rows cannot be shown. ${problem}`} retry={retry} />;
  if (!value) return <Working text="Loading the first rows" />;
  const cut = value.columns.length > PREVIEW_COLUMNS ? `, in the first ${PREVIEW_COLUMNS} columns` : "";
  return (
    <div class="preview">
      <Listing
        title={`First ${value.rows.length} of ${counted(value.total, "row")}${cut}`}
        heads={value.columns.slice(0, PREVIEW_COLUMNS)}
        rows={value.rows}
        cells={(row) => row.slice(0, PREVIEW_COLUMNS).map(shown)}
      />
    </div>
  );
}

const shown = (cell: Cell) => (typeof cell === "number" ? legible(cell) : String(cell ?? ""));

function valuesOf({ type, category, values, low, high, distinct }: ColumnDetail): string {
  const isRange = type !== "text" && type !== "boolean" && !category && !values.some(({ label }) => label);
  if (isRange && low !== null) return `${shown(low)} to ${shown(high)}`;
  const present = values.filter((each) => each.count > 0);
  if (present.length === 0) return distinct === null ? "many" : `${count(distinct)} distinct`;
  const some = present.slice(0, FEW_VALUES).map((each) => `${each.label || each.value} (${count(each.count)})`);
  return some.join(", ") + (some.length === distinct ? "" : ", …");
}
