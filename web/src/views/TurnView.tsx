import { useMemo } from "preact/hooks";
import { ItemView } from "../cards/ItemView";
import type { Turn } from "../state/log";
import { Asked, isAttached } from "./Asked";
import { Icon } from "./Icon";
import { TurnEnd } from "./TurnEnd";

export function TurnView({ turn }: { turn: Turn }) {
  return useMemo(
    () => (
      <article class="turn" data-phase={turn.phase} aria-busy={turn.phase === "running"}>
        {turn.question !== null && <Asked turn={turn} />}
        {turn.question === null && turn.phase !== "loose" && <p class="divider">Back from a run</p>}
        {turn.items
          .filter((item) => !isAttached(item))
          .map((item) => (
            <ItemView key={item.id} item={item} turn={turn} />
          ))}
        {turn.phase === "queued" && <Working text="Waiting to start" />}
        {turn.phase === "running" && <Working agent={atWork(turn)} text={turn.progress?.text ?? "Working"} />}
        {turn.ending && <TurnEnd turn={turn} ending={turn.ending} />}
      </article>
    ),
    [turn],
  );
}

const atWork = ({ progress, items }: Turn) => (progress ?? items.findLast((item) => item.card === "reading"))?.agent;

export function Working({ agent, text }: { agent?: string; text: string }) {
  return (
    <p class="working">
      <Icon name="arc" /> {agent && <span class="tag">{agent}</span>} {text}
    </p>
  );
}
