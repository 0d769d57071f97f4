import type { Turn } from "../state/log";
import { useSession } from "../state/session";
import type { ReadingCard } from "../wire/generated";

const READERS: Record<ReadingCard["read_by"], string> = {
  local: "read by the local reader",
  model: "read by the model",
  user: "chosen by you",
};

export function Reading({ card, turn }: { card: ReadingCard; turn: Turn }) {
  const session = useSession();
  const question = card.read_by === "local" && session.me.value.has_model && !turn.isReply && turn.question;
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
      <small>
        {card.agent} agent · {READERS[card.read_by]}
        {question && " · "}
        {question && (
          <button type="button" class="link" onClick={() => session.say(question, "model")}>
            Ask the model instead
          </button>
        )}
      </small>
    </div>
  );
}
