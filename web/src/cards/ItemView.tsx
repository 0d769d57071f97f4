import type { Item, Turn } from "../state/log";
import { useSession } from "../state/session";
import { Markdown } from "../text/Markdown";
import { Approval } from "./Approval";
import { Artifact } from "./Artifact";
import { Question } from "./Question";
import { Reading } from "./Reading";
import { Run } from "./Run";
import { Steps } from "./Steps";

export function ItemView({ item, turn }: { item: Item; turn: Turn }) {
  const session = useSession();
  switch (item.card) {
    case "message":
      return <Markdown text={item.text} />;
    case "reading":
      return <Reading card={item} turn={turn} />;
    case "artifact":
      return <Artifact card={item} turn={turn} />;
    case "approval":
      return <Approval card={item} />;
    case "question":
      return <Question card={item} turn={turn.id} />;
    case "run":
      return <Run card={item} />;
    case "plan":
      return (
        <section class="plan" aria-label="Plan">
          <h3>Plan</h3>
          <Steps steps={item.steps.map(({ task, state, agent }) => ({ text: task, state, agent }))} />
        </section>
      );
    case "problem":
      return <p class="problem verbatim">{item.message}</p>;
    case "suggestions":
      return (
        <section class="suggestions" aria-label="Questions to try">
          {item.questions.map((question) => (
            <button key={question} type="button" onClick={() => session.send(question)}>
              {question}
            </button>
          ))}
        </section>
      );
    default:
      item satisfies never;
      return <p class="quiet">This page is too old to show part of the answer. Reload it.</p>;
  }
}
