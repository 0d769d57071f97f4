import { useState } from "preact/hooks";
import type { Values } from "../forms/draft";
import { Form } from "../forms/Form";
import { corrected, formOf } from "../results/correcting";
import type { Turn } from "../state/log";
import { useSession } from "../state/session";
import { Icon } from "../views/Icon";
import type { ReadingCard, Slot } from "../wire/generated";

const MOST_NAMES = 6;
const READERS: Record<ReadingCard["read_by"], string> = {
  local: "read by the local reader",
  model: "read by the model",
  user: "chosen by you",
};

export function Reading({ card, turn }: { card: ReadingCard; turn: Turn }) {
  const session = useSession();
  const [editing, setEditing] = useState<Slot[] | null>(null);
  const question = card.read_by === "local" && session.me.value.has_model && !turn.isReply && turn.question;
  const { tool = "", slots = [], alternatives = [], arguments: given = {} } = card.call ?? {};
  const names = slots.filter((slot) => slot.is_name).slice(0, MOST_NAMES);
  const ask = (text: string, changed: Values) => {
    session.send(text, { call: { agent: card.agent, tool, arguments: changed } });
    setEditing(null);
  };
  const askModel = () => session.attempt(session.retry(turn.id, { reader: "model", call: null }));
  const submit = (values: Values) => {
    const { changed, says } = corrected(given, editing ?? [], values);
    ask(`The same, with ${says}`, changed);
  };
  return (
    <div class="reading">
      <p>
        <span class="quiet">Read as: </span>
        {card.says}
      </p>
      {card.notes.map((note) => (
        <p key={note} class="note">
          {note}
        </p>
      ))}
      <small class="corrections">
        <span>
          {card.agent} agent · {READERS[card.read_by]}
        </span>
        {names.map((slot) => (
          <button
            key={slot.path.join()}
            type="button"
            class="chip"
            aria-label={`Change ${slot.value}`}
            title="Ask about something else"
            onClick={() => setEditing([slot])}
          >
            {slot.value} <Icon name="pencil" />
          </button>
        ))}
        {alternatives.map(({ label, arguments: changed }) => (
          <button key={label} type="button" class="chip" onClick={() => ask(`Read ${label}`, changed)}>
            Read {label}
          </button>
        ))}
        {slots.length > names.length && (
          <button type="button" class="link" onClick={() => setEditing(slots)}>
            Correct the reading
          </button>
        )}
        {question && (
          <button type="button" class="link" onClick={askModel}>
            Ask the model instead
          </button>
        )}
      </small>
      {editing && (
        <Form
          key={editing.map(({ path }) => path).join()}
          {...formOf(editing)}
          action="Ask again"
          busy={false}
          onSubmit={submit}
          onCancel={() => setEditing(null)}
        />
      )}
    </div>
  );
}
