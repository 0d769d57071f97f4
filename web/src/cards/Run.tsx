import { useState } from "preact/hooks";
import { useLoaded } from "../results/loading";
import { RunLog, RunRecord } from "../results/RunRecord";
import { threadRuns } from "../results/requests";
import { useSession } from "../state/session";
import { sentenceCase } from "../text/format";
import { Confirm } from "../views/Confirm";
import type { RunCard } from "../wire/generated";
import { Steps } from "./Steps";

const STATES: Record<RunCard["state"], [string, "live" | "good" | "bad" | "quiet"]> = {
  QUEUED: ["Queued", "live"],
  INITIALIZING: ["Starting", "live"],
  RUNNING: ["Running", "live"],
  COMPLETE: ["Complete", "good"],
  EXECUTOR_ERROR: ["Failed", "bad"],
  SYSTEM_ERROR: ["Failed", "bad"],
  CANCELED: ["Cancelled", "quiet"],
};

export const isLive = (card: Pick<RunCard, "state">) => STATES[card.state][1] === "live";

export function Run({ card }: { card: RunCard }) {
  const session = useSession();
  const [confirming, setConfirming] = useState(false);
  const [picked, setPicked] = useState("");
  const thread = session.follower.value?.thread;
  // A card may stand for one run, a batch, or another agent's job, which has no record.
  const records = useLoaded(
    async () => (thread && card.agent === "pipeline" ? (await threadRuns(session.api, thread)).runs : []),
    [thread, card.state, card.message, card.steps.map(({ state }) => state).join()],
  );
  const runs = records.value?.filter(({ id, batch }) => id === card.id || batch === card.id).reverse() ?? [];
  const run = runs.find(({ id }) => id === picked) ?? runs[0];
  const isKept = run && !run.outputs_deleted_at;
  const ask = (text: string, tool: string) =>
    session.send(`${text} ${run?.name}`, { call: { agent: "pipeline", tool, arguments: { run: run?.name } } });
  const [word, tone] = STATES[card.state];
  const steps = card.steps.map(({ name, state }) => ({ text: sentenceCase(name), state }));
  const isRepeat = [word, ...steps.map(({ text }) => text)].includes(card.message.replace(/\.$/, ""));
  return (
    <section class="card run" id={`run-${card.id}`} aria-label={`Run: ${card.title}`}>
      <header>
        <h3>{card.title}</h3>
        <span class={`badge ${tone}`}>{word}</span>
      </header>
      <div class="body">
        {steps.length > 0 && <Steps steps={steps} />}
        {card.message && !isRepeat && <p class="verbatim quiet">{card.message}</p>}
        {runs.length > 1 && (
          <select
            aria-label="Run of the batch"
            value={run?.id}
            onChange={(event) => setPicked(event.currentTarget.value)}
          >
            {runs.map(({ id, name, state }) => (
              <option key={id} value={id}>
                {name}: {STATES[state][0]}
              </option>
            ))}
          </select>
        )}
        {run && (
          <div class="record">
            {isKept && <RunLog run={run} isLive={isLive(run)} />}
            <RunRecord run={run} />
          </div>
        )}
        <div class="actions">
          {isLive(card) && (
            <button type="button" onClick={() => setConfirming(true)}>
              {runs.length > 1 ? "Cancel all" : "Cancel run"}
            </button>
          )}
          {isKept && run.state === "COMPLETE" && (
            <button type="button" onClick={() => ask("Show the outputs of", "show_results")}>
              Show outputs
            </button>
          )}
          {isKept && run.state !== "COMPLETE" && !isLive(run) && (
            <button type="button" onClick={() => ask("Resume", "resume_run")}>
              Resume
            </button>
          )}
        </div>
      </div>
      {confirming && isLive(card) && (
        <Confirm
          title="Cancel this run?"
          text={`“${card.title}” will stop and give no result.`}
          action="Yes, cancel it"
          onConfirm={() => session.cancel({ run: card.id })}
          onClose={() => setConfirming(false)}
        />
      )}
    </section>
  );
}
