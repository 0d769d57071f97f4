import { useLayoutEffect, useRef } from "preact/hooks";
import { isLive } from "../cards/Run";
import { useSession } from "../state/session";
import { count } from "../text/format";
import { MESSAGE_CHARACTERS } from "../wire/generated";
import { Icon } from "./Icon";

export function Composer() {
  const session = useSession();
  const box = useRef<HTMLTextAreaElement>(null);
  const { draft, place } = session;
  const turns = session.follower.value?.log.turns.value ?? [];
  const current = turns.find(({ phase }) => phase === "running" || phase === "queued");
  const runs = turns.flatMap(({ items }) => items.filter((item) => item.card === "run").filter(isLive));
  // The server counts code points.
  const length = draft.length > MESSAGE_CHARACTERS / 2 ? [...draft].length : draft.length;
  const isTooLong = length > MESSAGE_CHARACTERS;
  const canSend = draft.trim() !== "" && !isTooLong;

  useLayoutEffect(() => {
    // On a phone, focus would raise the keyboard over the thread.
    if (place && !matchMedia("(pointer: coarse)").matches) box.current?.focus();
  }, [place]);

  const send = (event: Event) => {
    event.preventDefault();
    const text = session.draft.trim();
    if (!text || [...text].length > MESSAGE_CHARACTERS) return;
    session.draft = "";
    session.say(text);
  };
  return (
    <form class="composer" onSubmit={send}>
      {runs.map((run) => (
        <button
          key={run.id}
          type="button"
          class="plain live-run"
          onClick={() => document.getElementById(`run-${run.id}`)?.scrollIntoView({ block: "center" })}
        >
          <Icon name="arc" /> <span>In progress: {run.title}</span>
        </button>
      ))}
      <div class="box">
        <textarea
          ref={box}
          aria-label="Message"
          aria-describedby="limit"
          aria-invalid={isTooLong}
          placeholder="Ask a question"
          rows={2}
          value={draft}
          onInput={(event) => {
            session.draft = event.currentTarget.value;
          }}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.shiftKey && !event.isComposing) send(event);
          }}
        />
        {current && (
          <button type="button" onClick={() => session.cancel({ turn: current.id })}>
            <Icon name="stop" /> Stop
          </button>
        )}
        <button type="submit" class="primary" aria-label="Send" disabled={!canSend}>
          <Icon name="send" />
        </button>
      </div>
      <small id="limit" class={isTooLong ? "failure" : undefined}>
        {isTooLong ? (
          `This is ${count(length)} characters, and the limit is ${count(MESSAGE_CHARACTERS)}. Shorten it to send it.`
        ) : (
          <>
            <span class="wide">Enter sends · Shift+Enter starts a new line · </span>
            Up to {count(MESSAGE_CHARACTERS)} characters
          </>
        )}
      </small>
    </form>
  );
}
