import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Copyable } from "../results/Statement";
import { useSession } from "../state/session";
import { Icon } from "./Icon";

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

export function Account() {
  const { identity, me } = useSession();
  const [isOpen, setOpen] = useState(false);
  const profile = identity.grant?.profile;
  const name = profile?.email || profile?.preferred_username || profile?.name || me.value.user;
  const open = () => {
    setOpen(true);
    // So that the token to copy has its whole life ahead. Failing that, the present one is shown.
    identity.renew(identity.token).catch(() => {});
  };
  return (
    <>
      <button type="button" class="plain account" aria-label={`Signed in as ${name}`} title={name} onClick={open}>
        <Icon name="person" /> <span>{name}</span>
      </button>
      {isOpen && <Details name={name} onClose={() => setOpen(false)} />}
    </>
  );
}

function Details({ name, onClose }: { name: string; onClose(): void }) {
  const { identity, me } = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { user, curator } = me.value;
  const url = new URL("./", location.href).href.replace(/\/$/, "");
  const expiry = identity.grant && new Date(identity.grant.expiresAt);
  return (
    <dialog ref={dialog} class="account" aria-label="Your account" onClose={onClose}>
      <h2>Signed in as {name}</h2>
      <p>
        The server knows you as <code>{user}</code>.{curator && " You may change what the whole workspace sees."}
      </p>
      <h3>For the command line</h3>
      <Copyable
        name="variables"
        text={`export BENCHSIDE_URL=${quoted(url)}\nexport BENCHSIDE_TOKEN=${quoted(identity.token)}`}
      />
      <p>
        Whoever has this token can act as you.{" "}
        {expiry &&
          `It expires on ${expiry.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}, even if you sign out sooner.`}
        {!expiry && (user === "local" ? "It does not expire." : "It expires when its issuer has said.")}
      </p>
      <form method="dialog" class="actions">
        <button type="submit">Close</button>
        <button type="button" onClick={() => identity.signOut()}>
          Sign out
        </button>
      </form>
    </dialog>
  );
}
