import { isLive } from "../cards/Run";
import { useSession } from "../state/session";
import { isInFence } from "../text/fences";
import { count } from "../text/format";
import { MESSAGE_CHARACTERS } from "../wire/generated";
import { AttachButton, AttachedFiles, DropZone } from "./Attaching";
import { Icon } from "./Icon";
import { MessageBox } from "./MessageBox";

export function Composer() {
  const session = useSession();
  const { attachments, notifications } = session;
  const turns = session.follower.value?.log.turns.value ?? [];
  const current = turns.find(({ phase }) => phase === "running" || phase === "queued");
  const runs = turns.flatMap(({ items }) => items.filter((item) => item.card === "run").filter(isLive));

  const tooLong = () => {
    // The server counts code points.
    const length = session.draft.length > MESSAGE_CHARACTERS ? [...session.draft].length : 0;
    if (length <= MESSAGE_CHARACTERS) return "";
    return `This is ${count(length)} characters, and the limit is ${count(MESSAGE_CHARACTERS)}. Shorten it to send it.`;
  };
  const unfinished = () => {
    const transfers = attachments.unfinished(session.place);
    if (transfers.some(({ problem }) => problem)) return "To send this, remove the file that failed or try it again.";
    return transfers.length > 0 ? "This can be sent once its files have uploaded." : "";
  };
  const canSend = () =>
    (session.draft.trim() !== "" || attachments.ready(session.place).length > 0) && !tooLong() && !unfinished();
  const send = (event: Event) => {
    event.preventDefault();
    if (canSend()) session.sendDraft();
  };
  return (
    <form class="composer" onSubmit={send}>
      <DropZone />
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
      {runs.some(({ agent }) => agent === "pipeline") && notifications.permission.value === "default" && (
        <button type="button" class="plain" onClick={() => notifications.ask()}>
          <Icon name="bell" /> Notify me when it ends
        </button>
      )}
      <div class="box">
        <AttachedFiles />
        <AttachButton />
        <MessageBox isInvalid={tooLong() !== ""} onSend={send} />
        {current && (
          <button type="button" onClick={() => session.cancel({ turn: current.id })}>
            <Icon name="stop" /> Stop
          </button>
        )}
        <button type="submit" class="primary square" aria-label="Send" disabled={!canSend()}>
          <Icon name="send" />
        </button>
      </div>
      <small id="limit" class={tooLong() ? "failure" : undefined}>
        {tooLong() ||
          unfinished() ||
          (isInFence(session.draft) && "Close the code with ``` and Enter will send it.") || (
            <span class="wide">Enter sends · Shift+Enter starts a new line · Tab completes a name</span>
          )}
      </small>
    </form>
  );
}
