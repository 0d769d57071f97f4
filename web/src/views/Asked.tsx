import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Artifact } from "../cards/Artifact";
import type { Item, Turn } from "../state/log";
import { useSession } from "../state/session";
import { sends } from "../text/fences";
import { counted, fileSize } from "../text/format";
import type { ArtifactCard, Message } from "../wire/generated";
import { Download } from "./Download";
import { Icon } from "./Icon";
import { Said } from "./Said";

export const isAttached = (item: Item): item is ArtifactCard => item.card === "artifact" && item.agent === "user";

/** The user's side of a turn: their words, and what they attached or pasted. */
export function Asked({ turn }: { turn: Turn }) {
  const session = useSession();
  const [editing, setEditing] = useState<Message | null>(null);
  const [opened, setOpened] = useState<ArtifactCard | null>(null);
  const attached = turn.items.filter(isAttached);
  const edit = () => session.attempt(session.messageOf(turn.id).then(setEditing));
  return (
    <>
      {editing ? (
        <Editor turn={turn.id} message={editing} onDone={() => setEditing(null)} />
      ) : (
        <div class="asked">
          {!turn.isReply && (
            <button type="button" class="plain" aria-label="Edit and resend" title="Edit and resend" onClick={edit}>
              <Icon name="pencil" />
            </button>
          )}
          <Said text={turn.question ?? ""} />
        </div>
      )}
      {attached.length > 0 && (
        <ul class="files" aria-label="Attached">
          {attached.map((card) => (
            <li key={card.id} class="file">
              <span class="tag">{card.label}</span>
              <span title={card.file_name ?? card.title}>{card.file_name ?? card.title}</span>
              {card.kind === "file" ? (
                <>
                  <small>{fileSize(card.size ?? 0)}</small>
                  <Download
                    label={`Download ${card.file_name}`}
                    short=""
                    link={() => session.api.downloadLink(card.id)}
                  />
                </>
              ) : (
                <button
                  type="button"
                  class="plain"
                  aria-expanded={opened?.id === card.id}
                  onClick={() => setOpened(opened?.id === card.id ? null : card)}
                >
                  {counted(card.total, "row")} <Icon name="right" />
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      {opened && <Artifact card={opened} turn={turn} />}
    </>
  );
}

function Editor({ turn, message, onDone }: { turn: string; message: Message; onDone(): void }) {
  const { text, uploads, on, reader } = message;
  const session = useSession();
  const box = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(text);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.setSelectionRange(text.length, text.length);
  }, [text]);
  const close = () => {
    onDone();
    document.getElementById("message")?.focus();
  };
  const send = (event: Event) => {
    event.preventDefault();
    if (!draft.trim()) return;
    session.send(draft.trim(), { uploads, on, reader, in_place_of: turn });
    close();
  };
  return (
    <form class="aside" onSubmit={send}>
      <textarea
        ref={box}
        aria-label="Your question"
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.isComposing) return;
          if (event.key === "Escape") close();
          if (sends(event)) send(event);
        }}
      />
      <div class="actions">
        <small>It is asked at the end of the thread. The earlier answer stays.</small>
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button type="submit" class="primary" disabled={!draft.trim()}>
          Resend
        </button>
      </div>
    </form>
  );
}
