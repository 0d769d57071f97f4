import { useEffect } from "preact/hooks";
import { Failed } from "../results/loading";
import { browsing, type Entry, entriesOf, KINDS, useCatalogue } from "../state/catalogue";
import { Working } from "../views/TurnView";
import { AllRuns } from "./AllRuns";
import { Atlas } from "./Atlas";
import { Ask } from "./asking";
import { Graph } from "./Graph";
import { Listing } from "./Listing";
import "../styles/browse.css";

export default function Browser() {
  const { value, problem, retry } = useCatalogue();
  const entries = value ? entriesOf(value) : [];
  const wanted = browsing.value;
  const isWanted = ({ kind, name }: Entry) =>
    wanted === "first" || (typeof wanted === "object" && wanted?.kind === kind && wanted.name === name);
  const shown = entries.find(isWanted);
  const show = (what: typeof wanted) => () => {
    browsing.value = what;
  };
  useEffect(() => {
    document.querySelector('.browser [aria-current="true"]')?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [shown?.name, wanted]);
  return (
    <div class="browser">
      <nav aria-label="What is connected">
        {Object.entries(KINDS).map(([kind, { title }]) => {
          const own = entries.filter((entry) => entry.kind === kind);
          return own.map((entry, at) => [
            at === 0 && <small key={kind}>{title}</small>,
            <button key={`${kind} ${entry.name}`} type="button" aria-current={entry === shown} onClick={show(entry)}>
              {entry.name}
            </button>,
          ]);
        })}
        <small>Your work</small>
        <button type="button" aria-current={wanted === "runs"} onClick={show("runs")}>
          All runs
        </button>
      </nav>
      <div class="shown" key={shown ? `${shown.kind} ${shown.name}` : "other"}>
        {wanted === "runs" ? (
          <AllRuns />
        ) : shown ? (
          <About entry={shown} />
        ) : problem ? (
          <Failed text={`What is connected cannot be listed. ${problem}`} retry={retry} />
        ) : value?.agents ? (
          <p class="quiet">{entries.length > 0 ? "That is no longer here." : "Nothing is connected yet."}</p>
        ) : (
          <Working text="Looking at what is connected" />
        )}
      </div>
    </div>
  );
}

function About({ entry: { kind, name, description, questions, source, offers } }: { entry: Entry }) {
  const about = kind === "pipeline" ? [`Describe the ${name.toLowerCase()} pipeline`] : [];
  const facts = source && [`Version ${source.version}`, source.credit, source.licence && `Licence: ${source.licence}`];
  return (
    <>
      <div>
        <h3>{source?.title || name}</h3>
        <p>{description}</p>
        {facts && <small>{facts.filter(Boolean).join(" · ")}</small>}
      </div>
      <div class="suggestions">
        {[...new Set([...questions, ...about])].map((question) => (
          <Ask key={question} text={question} />
        ))}
      </div>
      {offers && (
        <Listing
          title="What it offers"
          heads={["Name", "Description"]}
          rows={offers}
          cells={(each) => [each.name, each.description]}
        />
      )}
      {kind === "graph" && <Graph name={name} />}
      {kind === "atlas" && <Atlas name={name} />}
    </>
  );
}
