import { useEffect, useState } from "preact/hooks";
import { openThread } from "../state/address";
import { browsing } from "../state/catalogue";
import { useSession } from "../state/session";
import { Browse } from "./Browse";
import { Composer } from "./Composer";
import { Icon } from "./Icon";
import { Sidebar } from "./Sidebar";
import { ThreadBar } from "./ThreadBar";
import { Transcript } from "./Transcript";

export function Workspace() {
  const session = useSession();
  const [drawer, setDrawer] = useState(false);
  const thread = openThread.value ? session.threads.get(openThread.value) : undefined;
  const unread = session.threads.listed?.filter(
    (other) => session.threads.isUnread(other) && (other.id !== openThread.value || !session.visible.value),
  ).length;
  useEffect(() => {
    document.title = `${unread ? `(${unread}) ` : ""}${thread ? `${thread.title} · ` : ""}Benchside`;
  }, [thread, unread]);
  useEffect(() => {
    if (!drawer) return;
    const before = document.activeElement;
    const shut = ({ key }: KeyboardEvent) => {
      if (key !== "Escape") return;
      setDrawer(false);
      if (before instanceof HTMLElement) before.focus();
    };
    document.querySelector<HTMLElement>("#threads button")?.focus();
    addEventListener("keydown", shut);
    return () => removeEventListener("keydown", shut);
  }, [drawer]);
  return (
    <div class="workspace" data-drawer={drawer}>
      <button type="button" class="skip" onClick={() => document.getElementById("message")?.focus()}>
        Skip to the message box
      </button>
      {browsing.value && <Browse />}
      <Sidebar onLeave={() => setDrawer(false)} />
      {drawer && <button type="button" class="scrim" aria-label="Close the threads" onClick={() => setDrawer(false)} />}
      <main>
        <header class="bar">
          <button
            type="button"
            class="plain narrow"
            aria-label="Threads"
            aria-controls="threads"
            aria-expanded={drawer}
            onClick={() => setDrawer(!drawer)}
          >
            <Icon name="menu" />
          </button>
          {thread ? (
            <ThreadBar key={thread.id} thread={thread} />
          ) : (
            <h1>{openThread.value ? "Thread" : "New thread"}</h1>
          )}
        </header>
        {session.link.state.value === "lost" && (
          <p class="offline" role="status">
            <Icon name="arc" /> The connection is lost. Reconnecting…
          </p>
        )}
        {session.missing.value ? (
          <Missing />
        ) : (
          <>
            <Transcript key={openThread.value} />
            <Notice />
            <Composer />
          </>
        )}
      </main>
    </div>
  );
}

function Notice() {
  const { notice } = useSession();
  const dismiss = () => {
    notice.value = "";
  };
  if (!notice.value) return null;
  return (
    <div class="notice problem" role="alert">
      <p>{notice.value}</p>
      <button type="button" class="plain" aria-label="Dismiss" onClick={dismiss}>
        <Icon name="cross" />
      </button>
    </div>
  );
}

function Missing() {
  const session = useSession();
  const restart = () => {
    const { draft } = session;
    session.newThread();
    if (draft) session.draft = draft;
  };
  return (
    <div class="welcome">
      <h2>This thread is not here</h2>
      <p>It may have been deleted, or it may belong to someone else.</p>
      <button type="button" class="primary" onClick={restart}>
        Start a new thread
      </button>
    </div>
  );
}
