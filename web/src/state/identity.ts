import { signal } from "@preact/signals";
import { ApiError, type Bearer, messageOf, type SignInConfig } from "../connection/api";
import type { Grant, Issuer } from "../connection/issuer";
import { go, linkToken, openThread } from "./address";
import { stored } from "./stored";

const RETRY_MS = 15_000;
// Timers stand still while a laptop sleeps, so the clock is looked at again this often.
const LONGEST_WAIT_MS = 30_000;

/** Who a tab is, for as long as that stays one user. */
export interface Identity extends Bearer {
  readonly key: string;
  /** The issuer's word on the user. A link has none. */
  readonly grant?: Grant;
  /** Keeps the token fresh, and returns the function that stops that. */
  start(): () => void;
  signOut(): Promise<void>;
}

export function linkIdentity(token: string): Identity {
  return {
    key: token,
    token,
    renew: async () => false,
    start: () => () => {},
    async signOut() {
      go(null, "replaceState");
      linkToken.value = "";
    },
  };
}

/** Signing in at the issuer. The tabs of a browser share one grant. Only a click ever leaves the page. */
export class SignIn {
  readonly problem = signal("");
  private readonly grant = stored<Grant | null>("localStorage", "grant", null);
  private readonly leftAt = stored<string | null>("sessionStorage", "left", null);
  /** A token that the issuer would not renew. It serves until it expires. */
  private last = "";

  private constructor(private readonly issuer: Issuer) {}

  /** Finishes the sign-in from which the browser has just come back, if any. */
  static async load(config: SignInConfig): Promise<SignIn> {
    const { Issuer } = await import("../connection/issuer").catch(() => {
      throw new Error("A part of the page did not load. Reload it.");
    });
    const signIn = new SignIn(new Issuer(config));
    const query = new URLSearchParams(location.search);
    if (query.has("state") && (query.has("code") || query.has("error"))) await signIn.finish();
    return signIn;
  }

  get identity(): Identity | null {
    const first = this.grant.value;
    if (!first) return null;
    // Another tab may sign someone else in, and this user's unsent messages must not go out as theirs.
    const own = () => (this.grant.value?.profile.sub === first.profile.sub ? this.grant.value : undefined);
    return {
      key: first.profile.sub,
      get grant() {
        return own();
      },
      get token() {
        return own()?.token ?? "";
      },
      renew: (stale) => this.renew(stale).then(() => ![undefined, stale].includes(own()?.token)),
      start: () => this.keepFresh(),
      signOut: () => this.signOut(),
    };
  }

  async begin(): Promise<void> {
    try {
      const address = await this.issuer.signInAddress();
      this.leftAt.value = openThread.value;
      location.assign(address);
    } catch (error) {
      this.problem.value = `The sign-in service cannot be used. ${messageOf(error)}`;
    }
  }

  private async finish(): Promise<void> {
    const address = location.href;
    history.replaceState(null, "", location.pathname);
    go(this.leftAt.value, "replaceState");
    try {
      this.grant.value = await this.issuer.finish(address);
      linkToken.value = "";
    } catch (error) {
      this.problem.value = `The sign-in service did not sign you in. ${messageOf(error)}`;
    }
  }

  /** One tab at a time, because an issuer may take the second use of a refresh token for theft. */
  private async renew(stale: string): Promise<void> {
    await navigator.locks.request("benchside.renew", async () => {
      this.grant.reread();
      const grant = this.grant.peek();
      if (grant?.token !== stale || stale === this.last) return;
      const renewed = await this.issuer.renew(grant).catch(() => {
        throw new ApiError("The sign-in service cannot be reached.");
      });
      if (!renewed || renewed.token === stale) this.last = stale;
      if (renewed && this.grant.peek()?.token === stale) this.grant.value = renewed;
    });
  }

  private keepFresh(): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isStopped = false;
    const left = () => (this.grant.peek()?.renewAt ?? Infinity) - Date.now();
    const look = async () => {
      if (left() <= 0) await this.renew(this.grant.peek()?.token ?? "").catch(() => {});
      if (!isStopped) timer = setTimeout(look, left() > 0 ? Math.min(left(), LONGEST_WAIT_MS) : RETRY_MS);
    };
    void look();
    return () => {
      isStopped = true;
      clearTimeout(timer);
    };
  }

  private async signOut(): Promise<void> {
    const grant = this.grant.peek();
    this.grant.value = null;
    this.problem.value = "";
    go(null, "replaceState");
    try {
      if (grant) location.assign(await this.issuer.signOutAddress(grant));
    } catch {
      this.problem.value = "You are signed out here, but may still be signed in at the sign-in service.";
    }
  }
}
