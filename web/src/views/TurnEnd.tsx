import { useState } from "preact/hooks";
import { newKey } from "../connection/key";
import type { Turn } from "../state/log";
import { useSession } from "../state/session";
import { count, counted, duration } from "../text/format";
import { COMMENT_CHARACTERS, type Ending, type Feedback } from "../wire/generated";
import { Icon } from "./Icon";

const RATINGS = [
  ["good", "Good answer"],
  ["bad", "Bad answer"],
] as const;

/** Who answered and at what cost, and what can be done about the answer. */
export function TurnEnd({ turn, ending }: { turn: Turn; ending: Ending }) {
  const session = useSession();
  const given = session.ratings.byTurn.value[turn.id];
  const [comment, setComment] = useState<string | null>(null);
  const give = (rating: Feedback["rating"], words: string, then: string | null) => {
    const feedback = { turn: turn.id, rating, comment: words.toWellFormed() };
    return session.attempt(session.ratings.give(session.place, feedback).then(() => setComment(then)));
  };
  const rate = (rating: "good" | "bad") => {
    const kept = comment ?? given?.comment ?? "";
    return given?.rating === rating ? give(null, "", null) : give(rating, kept, rating === "bad" ? kept : null);
  };
  const submit = (event: Event) => {
    event.preventDefault();
    void give(given?.rating ?? null, comment?.trim() ?? "", null);
  };
  const retry = () => session.attempt(session.retry(turn.id));
  // Kept, so that a click after a lost answer finds the fork that was made.
  const [forkKey] = useState(newKey);
  const [forking, setForking] = useState(false);
  const fork = async () => {
    setForking(true);
    await session.attempt(session.fork(turn.id, forkKey));
    setForking(false);
  };
  const isCutShort = ending.status === "failed" || ending.status === "cancelled";
  return (
    <>
      <div class="turn-end">
        <small class="ending">{summary(ending)}</small>
        {turn.question !== null && !turn.isReply && (
          <button type="button" class="plain" aria-label="Retry" title="Retry" onClick={retry}>
            <Icon name="again" /> {isCutShort && "Retry"}
          </button>
        )}
        <button
          type="button"
          class="plain"
          aria-label="Fork from here"
          title="Fork from here: go on from this answer in a new thread"
          disabled={forking}
          onClick={fork}
        >
          <Icon name={forking ? "arc" : "fork"} />
        </button>
        {RATINGS.map(([rating, label]) => (
          <button
            key={rating}
            type="button"
            class="plain"
            aria-label={label}
            title={label}
            aria-pressed={given?.rating === rating}
            onClick={() => rate(rating)}
          >
            <Icon name={rating} />
          </button>
        ))}
        {given?.rating && comment === null && (
          <button type="button" class="plain" onClick={() => setComment(given.comment)}>
            {given.comment ? "Edit your comment" : "Add a comment"}
          </button>
        )}
      </div>
      {comment !== null && (
        <form class="aside" onSubmit={submit}>
          <textarea
            aria-label="Comment"
            placeholder={given?.rating === "bad" ? "What was wrong?" : "What was good about it?"}
            maxLength={COMMENT_CHARACTERS}
            value={comment}
            onInput={(event) => setComment(event.currentTarget.value)}
          />
          <div class="actions">
            <small>Your rating is saved. Whoever runs this server can read comments.</small>
            <button type="button" onClick={() => setComment(null)}>
              Close
            </button>
            <button type="submit" class="primary">
              Save comment
            </button>
          </div>
        </form>
      )}
    </>
  );
}

function summary({ status, agents, usage }: Ending): string {
  const parts = [
    status === "cancelled" && "Stopped before it finished",
    status === "failed" && "Failed",
    agents.length > 0 && `${agents.join(", ")} ${agents.length > 1 ? "agents" : "agent"}`,
    duration(usage.seconds),
    usage.model_calls ? counted(usage.model_calls, "model call") : "no model calls",
    usage.input_tokens + usage.output_tokens > 0 &&
      `${count(usage.input_tokens)} tokens in, ${count(usage.output_tokens)} out`,
  ];
  return parts.filter(Boolean).join(" · ");
}
