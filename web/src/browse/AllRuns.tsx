import { useEffect, useState } from "preact/hooks";
import { Failed, useLoaded } from "../results/loading";
import { addressOf } from "../state/address";
import { browsing } from "../state/catalogue";
import { useSession } from "../state/session";
import { count, duration, when } from "../text/format";
import { Working } from "../views/TurnView";
import type { Run, Runs } from "../wire/generated";
import { Ask } from "./asking";
import { Listing } from "./Listing";

const PAGE = 50;
const REFRESH_MS = 5000;
const GROUPS: { word: string; tone: string; states: Run["state"][] }[] = [
  { word: "Queued", tone: "live", states: ["QUEUED"] },
  { word: "Running", tone: "live", states: ["INITIALIZING", "RUNNING"] },
  { word: "Complete", tone: "good", states: ["COMPLETE"] },
  { word: "Failed", tone: "bad", states: ["EXECUTOR_ERROR", "SYSTEM_ERROR"] },
  { word: "Cancelled", tone: "quiet", states: ["CANCELED"] },
];

export function AllRuns() {
  const { api } = useSession();
  const [{ state, offset }, setAsked] = useState({ state: "", offset: 0 });
  const load = () => api.call<Runs>(["runs"], { state, offset: `${offset}`, limit: `${PAGE}` });
  const { value, problem, retry } = useLoaded(load, [state, offset]);
  useEffect(() => {
    if (!value?.runs.some((run) => !run.ended_at)) return;
    const timer = setTimeout(retry, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [value]);
  const end = offset + (value?.runs.length ?? 0);
  return (
    <>
      <h3>Runs</h3>
      {(state || !!value?.total) && (
        <div class="actions">
          <select aria-label="State" onChange={(event) => setAsked({ state: event.currentTarget.value, offset: 0 })}>
            <option value="">In any state</option>
            {GROUPS.map(({ word, states }) => (
              <option key={word} value={states.join()}>
                {word}
              </option>
            ))}
          </select>
          {offset > 0 && (
            <button type="button" onClick={() => setAsked({ state, offset: Math.max(0, offset - PAGE) })}>
              Newer
            </button>
          )}
          {value && end < value.total && (
            <button type="button" onClick={() => setAsked({ state, offset: end })}>
              Older
            </button>
          )}
        </div>
      )}
      {problem && <Failed text={`The runs cannot be listed. ${problem}`} retry={retry} />}
      {!value && !problem && <Working text="Loading the runs" />}
      {value?.total === 0 && (
        <p class="quiet">
          {state ? "No run is in that state." : "You have no runs yet. Pick a pipeline to start one."}
        </p>
      )}
      {!!value?.total && (
        <Listing
          title={`${count(offset + 1)}–${count(end)} of ${count(value.total)}, newest first`}
          heads={["Run", "Thread", "State", "Started", "Took"]}
          rows={value.runs}
          cells={cells}
        />
      )}
    </>
  );
}

function cells({ name, thread, title, tags, state, created_at, ended_at }: Run) {
  const group = GROUPS.find(({ states }) => states.includes(state));
  const call = { agent: "pipeline", tool: "run_status", arguments: { run: name } };
  const leave = () => {
    browsing.value = null;
  };
  return [
    <Ask key="run" name={name} text={`What is the status of ${name}?`} call={call} />,
    <>
      <a href={addressOf(thread)} onClick={leave}>
        {title}
      </a>{" "}
      <small>{tags.join(", ")}</small>
    </>,
    <span key="state" class={`badge ${group?.tone}`}>
      {group?.word}
    </span>,
    when(created_at),
    ended_at && duration((Date.parse(ended_at) - Date.parse(created_at)) / 1000),
  ];
}
