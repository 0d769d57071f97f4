import { Icon, type IconName } from "../views/Icon";
import type { JobStep, PlanStep } from "../wire/generated";

type State = JobStep["state"] | PlanStep["state"];

const MARKS: Record<State, [IconName, string]> = {
  pending: ["circle", "to do"],
  approval: ["pause", "needs approval"],
  asked: ["pause", "needs an answer"],
  waiting: ["circle", "waiting"],
  running: ["arc", "running"],
  done: ["check", "done"],
  failed: ["cross", "failed"],
  skipped: ["dash", "skipped"],
  stopped: ["dash", "stopped"],
  cancelled: ["dash", "cancelled"],
};

export function Steps({ steps }: { steps: { text: string; state: State; agent?: string }[] }) {
  return (
    <ol class="steps">
      {Array.from(steps.entries(), ([at, { text, state, agent }]) => (
        <li key={at} data-state={state}>
          <Icon name={MARKS[state][0]} />
          {agent && <span class="tag">{agent}</span>}
          <span>{text}</span>
          <small>{MARKS[state][1]}</small>
        </li>
      ))}
    </ol>
  );
}
