import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { linkToken } from "../state/address";
import type { Identity, SignIn } from "../state/identity";
import { Working } from "./TurnView";

export function Waiting({ problem }: { problem?: string }) {
  return (
    <Door>
      <Working text={problem ? `${problem} Trying again…` : "Connecting"} />
    </Door>
  );
}

export function Entrance({ signIn, refused }: { signIn?: SignIn; refused?: { identity: Identity; reason: string } }) {
  if (!signIn) return <ByLink title={refused ? "This link is no longer accepted" : "Open Benchside with its link"} />;
  const problem = signIn.problem.value || (refused && `The server refused your sign-in. ${refused.reason}`);
  return (
    <Door>
      <h1>{refused ? "Sign in again" : "Sign in to Benchside"}</h1>
      {problem && (
        <p class="failure" role="alert">
          {problem}
        </p>
      )}
      {refused && <p>You will come back to this thread, and to what you were writing.</p>}
      <div class="actions">
        <button type="button" class="primary" onClick={() => signIn.begin()}>
          Sign in
        </button>
        {refused && (
          <button type="button" onClick={() => refused.identity.signOut()}>
            Sign out
          </button>
        )}
      </div>
    </Door>
  );
}

function ByLink({ title }: { title: string }) {
  const [pasted, setPasted] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    linkToken.value = new URLSearchParams(pasted.split("#")[1]?.trim()).get("token") ?? pasted.trim();
  };
  return (
    <Door>
      <h1>{title}</h1>
      <p>
        When it starts, <code>benchside up</code> prints a link that carries your access token. Open that link, or paste
        it here.
      </p>
      <form class="actions" onSubmit={submit}>
        <input
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          autocomplete="off"
          required
          value={pasted}
          onInput={(event) => setPasted(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Continue
        </button>
      </form>
    </Door>
  );
}

function Door({ children }: { children: ComponentChildren }) {
  return (
    <main class="door">
      <p class="brand">
        <img src="icon.svg" alt="" /> Benchside
      </p>
      {children}
    </main>
  );
}
