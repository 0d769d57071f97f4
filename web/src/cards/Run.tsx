import { useState } from "preact/hooks";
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

export const isLive = (card: RunCard) => STATES[card.state][1] === "live";

export function Run({ card }: { card: RunCard }) {
  const session = useSession();
  const [confirming, setConfirming] = useState(false);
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
        {isLive(card) && (
          <div class="actions">
            <button type="button" onClick={() => setConfirming(true)}>
              Cancel run
            </button>
          </div>
        )}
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
