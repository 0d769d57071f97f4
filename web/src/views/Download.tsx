import { useState } from "preact/hooks";
import { useSession } from "../state/session";
import type { Link as SignedLink } from "../wire/generated";
import { Icon } from "./Icon";

/** Signed links expire, so one is asked for at the click. */
export function Download({ label, short, link }: { label: string; short?: string; link(): Promise<SignedLink> }) {
  const session = useSession();
  const [busy, setBusy] = useState(false);
  const save = async () => {
    const { url } = await link();
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  };
  const click = async () => {
    setBusy(true);
    await session.attempt(save());
    setBusy(false);
  };
  return (
    <button type="button" class="plain" aria-label={label} title={label} disabled={busy} onClick={click}>
      <Icon name={busy ? "arc" : "download"} />
      {short ?? <span class="wide">{label}</span>}
    </button>
  );
}
