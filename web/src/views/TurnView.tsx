import { useMemo } from "preact/hooks";
import { ItemView } from "../cards/ItemView";
import type { Turn } from "../state/log";
import { counted, duration } from "../text/format";
import type { Ending } from "../wire/generated";
import { Icon } from "./Icon";

export function TurnView({ turn }: { turn: Turn }) {
  return useMemo(
    () => (
      <article class="turn" data-phase={turn.phase} aria-busy={turn.phase === "running"}>
        {turn.question !== null && <p class="said verbatim">{turn.question}</p>}
        {turn.question === null && turn.phase !== "loose" && <p class="divider">Back from a run</p>}
        {turn.items.map((item) => (
          <ItemView key={item.id} item={item} turn={turn} />
        ))}
        {turn.phase === "queued" && <Working text="Waiting to start" />}
        {turn.phase === "running" && <Working text={turn.progress?.text ?? "Working"} />}
        {turn.ending && <small class="ending">{summary(turn.ending)}</small>}
      </article>
    ),
    [turn],
  );
}

export function Working({ text }: { text: string }) {
  return (
    <p class="working">
      <Icon name="arc" /> {text}
    </p>
  );
}

function summary({ status, usage }: Ending): string {
  const parts = [
    status === "cancelled" && "Stopped before it finished",
    status === "failed" && "Failed",
    duration(usage.seconds),
    usage.model_calls ? counted(usage.model_calls, "model call") : "no model calls",
  ];
  return parts.filter(Boolean).join(" · ");
}
