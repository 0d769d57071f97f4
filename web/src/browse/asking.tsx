import { browsing } from "../state/catalogue";
import { useSession } from "../state/session";
import type { ToolCall } from "../wire/generated";

interface Props {
  text: string;
  call?: ToolCall;
  /** Shown in place of the text. */
  name?: string;
}

/** Asks in the open thread, and shuts the browser so that the answer is seen. */
export function Ask({ text, call, name }: Props) {
  const session = useSession();
  const ask = () => {
    if (session.missing.value) session.newThread();
    session.send(text, { call });
    browsing.value = null;
  };
  return (
    <button type="button" class={name ? "link" : undefined} title={name && text} onClick={ask}>
      {name ?? text}
    </button>
  );
}
