import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { go, openThread } from "../state/address";
import { useSession } from "../state/session";
import type { Thread } from "../wire/generated";
import { Confirm } from "./Confirm";
import { Download } from "./Download";
import { Icon } from "./Icon";

export function ThreadBar({ thread }: { thread: Thread }) {
  const session = useSession();
  const [doing, setDoing] = useState<"rename" | "delete" | null>(null);
  const rename = (title: string) => {
    setDoing(null);
    if (title && title !== thread.title) void session.attempt(session.threads.change(thread.id, { title }));
  };
  // The box shows what the server has stored, so it must not tick by itself.
  const togglePlans = (event: Event) => {
    event.preventDefault();
    void session.attempt(session.threads.change(thread.id, { show_plans: !thread.show_plans }));
  };
  const remove = async () => {
    await session.threads.remove(thread.id);
    if (openThread.value === thread.id) go(null, "replaceState");
  };
  return (
    <>
      {doing === "rename" ? <TitleInput title={thread.title} onDone={rename} /> : <h1>{thread.title}</h1>}
      <div class="tools">
        <label title="Show every plan and wait for your approval, even when it only reads data">
          <input type="checkbox" checked={thread.show_plans} onClick={togglePlans} />
          Show plans first
        </label>
        <button type="button" class="plain" aria-label="Rename" title="Rename" onClick={() => setDoing("rename")}>
          <Icon name="pencil" />
        </button>
        <Download label="Export" link={() => session.api.exportLink(thread.id)} />
        <button type="button" class="plain" aria-label="Delete" title="Delete" onClick={() => setDoing("delete")}>
          <Icon name="bin" />
        </button>
      </div>
      {doing === "delete" && (
        <Confirm
          title="Delete this thread?"
          text={`“${thread.title}” and all its results will be deleted. This cannot be undone.`}
          action="Delete thread"
          onConfirm={() => session.attempt(remove())}
          onClose={() => setDoing(null)}
        />
      )}
    </>
  );
}

function TitleInput({ title, onDone }: { title: string; onDone(title: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.select(), []);
  return (
    <input
      ref={input}
      type="text"
      aria-label="Thread title"
      maxLength={200}
      defaultValue={title}
      onBlur={(event) => onDone(event.currentTarget.value.trim())}
      onKeyDown={({ key, isComposing, currentTarget }) => {
        if (isComposing) return;
        if (key === "Escape") currentTarget.value = title;
        if (key === "Escape" || key === "Enter") currentTarget.blur();
      }}
    />
  );
}
