import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../text/format";

const SHOWN = 100;
const SEARCHED_FROM = 15;

interface Props<Row> {
  title: string;
  heads: string[];
  rows: Row[];
  cells(row: Row): ComponentChildren[];
  /** With it, a long list can be searched. */
  words?(row: Row): string;
}

export function Listing<Row>({ title, heads, rows, cells, words }: Props<Row>) {
  const [search, setSearch] = useState("");
  const [most, setMost] = useState(SHOWN);
  const wanted = search.trim().toLowerCase();
  const found = words ? rows.filter((row) => words(row).toLowerCase().includes(wanted)) : rows;
  return (
    <div class="listing">
      <header>
        <h4>{title}</h4>
        {words && rows.length >= SEARCHED_FROM && (
          <input
            type="search"
            aria-label={`Search ${title.toLowerCase()}`}
            placeholder="Search"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section tabIndex={0} aria-label={title}>
        <table>
          <thead>
            <tr>
              {Array.from(heads.entries(), ([at, head]) => (
                <th key={at}>{head}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Array.from(found.slice(0, most).entries(), ([place, row]) => (
              <tr key={place}>
                {Array.from(cells(row).entries(), ([at, cell]) => (
                  <td key={at}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {found.length === 0 && <p class="quiet">{wanted ? "Nothing matches." : "There are none."}</p>}
      {found.length > most && (
        <button type="button" class="plain" onClick={() => setMost(most + SHOWN)}>
          {count(most)} of {count(found.length)} · Show more
        </button>
      )}
    </div>
  );
}
