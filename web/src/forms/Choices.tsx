import { useState } from "preact/hooks";
import { count } from "../text/format";
import { Icon } from "../views/Icon";

const FEW = 10;
const MOST_LISTED = 200;

interface ChoicesProps {
  names: string[];
  label: string;
  /** Positions among the names, in the order in which they were ticked. */
  chosen: string[];
  onChange(chosen: string[]): void;
}

/** Several of a list. A long list can be searched, and what is ticked stays in sight below it. */
export function Choices({ names, label, chosen, onChange }: ChoicesProps) {
  const [search, setSearch] = useState("");
  const whole = search.trim().toLowerCase();
  const found = names
    .map((name, at) => ({ name, at: `${at}`, lower: name.toLowerCase() }))
    .filter(({ lower }) => whole.split(/\s+/).every((word) => lower.includes(word)))
    .sort((a, b) => Number(b.lower === whole) - Number(a.lower === whole));
  const toggle = (at: string) =>
    onChange(chosen.includes(at) ? chosen.filter((other) => other !== at) : [...chosen, at]);
  const tickFirst = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    if (!whole || !found[0]) return;
    if (!chosen.includes(found[0].at)) toggle(found[0].at);
    setSearch("");
  };
  const isLong = names.length > FEW;
  return (
    <div class="choices">
      {isLong && (
        <input
          type="search"
          aria-label={`Search ${label}`}
          placeholder={`Search ${count(names.length)} choices`}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={tickFirst}
        />
      )}
      <div class="ticks">
        {found.slice(0, MOST_LISTED).map(({ name, at }) => (
          <label key={at}>
            <input type="checkbox" checked={chosen.includes(at)} onChange={() => toggle(at)} />
            {name}
          </label>
        ))}
      </div>
      {found.length === 0 && <small>Nothing matches.</small>}
      {found.length > MOST_LISTED && <small>The first {MOST_LISTED} are listed. Search for the rest.</small>}
      {isLong && chosen.length > 0 && (
        <div class="picked">
          {chosen.map((at) => (
            <button key={at} type="button" aria-label={`Remove ${names[Number(at)]}`} onClick={() => toggle(at)}>
              {names[Number(at)]} <Icon name="cross" />
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
