import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { edits, type Values } from "../forms/draft";
import { Form } from "../forms/Form";
import { fromValue } from "../forms/shape";
import { useSession } from "../state/session";
import type { ApprovalCard, Decide } from "../wire/generated";

const STATES: Record<ApprovalCard["state"], [string, string]> = {
  pending: ["Needs your approval", "attention"],
  approved: ["Approved", "good"],
  refused: ["Refused", "quiet"],
  changed: ["Replaced", "quiet"],
  ended: ["Ended by the fork", "quiet"],
};

export function Approval({ card }: { card: ApprovalCard }) {
  const session = useSession();
  const [editing, setEditing] = useState(false);
  const busy = session.unlogged.some((frame) => frame.type === "decide" && frame.approval === card.id);
  const shape = fromValue(card.parameters);
  const decide = (decision: Decide["decision"], parameters: Values = {}) =>
    session.reply({ type: "decide", approval: card.id, decision, parameters });
  const approve = () => {
    decide("approve");
    if (card.agent === "pipeline") void session.notifications.ask();
  };
  const change = (values: Values) => {
    const changed = edits(shape, card.parameters, values);
    if (Object.keys(changed).length === 0) throw new Error("Nothing has been changed yet.");
    decide("change", changed);
  };
  const rows = [...Object.entries(card.details), ...card.then.map((task) => ["Then", task])];
  const [word, tone] = STATES[card.state];
  return (
    <section class="card approval" data-state={card.state} aria-label="Plan to approve">
      <header>
        <h3>{card.summary}</h3>
        <span class={`badge ${tone}`}>{word}</span>
      </header>
      <div class="body">
        <dl>
          {rows.map(([name, value]) => (
            <Fragment key={`${name} ${value}`}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
        </dl>
        {card.state === "pending" && editing && (
          <Form
            shape={shape}
            start={card.parameters}
            action="Update the plan"
            busy={busy}
            refusal={session.refusalOf(card.id)}
            onSubmit={change}
            onCancel={() => setEditing(false)}
          />
        )}
        {card.state === "pending" && !editing && (
          <div class="actions">
            <button type="button" class="primary" disabled={busy} onClick={approve}>
              Approve
            </button>
            {shape.kind === "group" && (
              <button type="button" disabled={busy} onClick={() => setEditing(true)}>
                Edit parameters
              </button>
            )}
            <button type="button" disabled={busy} onClick={() => decide("refuse")}>
              Refuse
            </button>
          </div>
        )}
      </div>
    </section>
  );
}
