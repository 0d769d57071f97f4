import { useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import { type Values, withEmptied } from "../forms/draft";
import { Form } from "../forms/Form";
import { fromSchema } from "../forms/shape";
import { useSession } from "../state/session";
import { Icon } from "../views/Icon";
import type { QuestionCard } from "../wire/generated";

export function Question({ card, turn }: { card: QuestionCard; turn: string }) {
  const session = useSession();
  const [picked, setFilling] = useState<number | null | undefined>(undefined);
  const isLatest = useComputed(
    () =>
      session.follower.value?.log.turns.value.findLast(
        ({ id, question, isReply }) => id === turn || (question !== null && !isReply),
      )?.id === turn,
  );
  // A lone form is open until the user asks something else, and for good once they have touched it.
  const filling = picked === undefined && card.options.length === 1 && isLatest.value ? 0 : picked;
  const busy = session.unlogged.some((frame) => frame.type === "choose" && frame.question === card.id);
  const choose = (option: number, values: Values = {}) =>
    session.reply({ type: "choose", question: card.id, option, values });
  return (
    <section class="question" aria-label="Question for you">
      <p class="verbatim">{card.text}</p>
      {Array.from(card.options.entries(), ([at, { label, form, values }]) => (
        <div key={at} class="option" data-chosen={card.chosen === at} onInput={() => setFilling(at)}>
          <button
            type="button"
            disabled={busy || card.closed}
            aria-expanded={form ? filling === at && !card.closed : undefined}
            onClick={() => (form ? setFilling(filling === at ? null : at) : choose(at))}
          >
            <span class="tag">{at + 1}</span>
            <span>{label}</span>
            {card.chosen === at ? <small>chosen</small> : form && <Icon name="pencil" />}
          </button>
          {form && filling === at && !card.closed && (
            <Form
              shape={fromSchema(form)}
              start={values}
              action="Go"
              busy={busy}
              takesFocus={picked === at}
              refusal={session.refusalOf(card.id)}
              onSubmit={(filled) => choose(at, withEmptied(fromSchema(form), values, filled))}
              onCancel={() => setFilling(null)}
            />
          )}
        </div>
      ))}
    </section>
  );
}
