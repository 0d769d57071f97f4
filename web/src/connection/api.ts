import type { Me, NewFork, Rows, Link as SignedLink, Thread, ThreadChange, Threads } from "../wire/generated";

export interface SignInConfig {
  issuer: string;
  client_id: string;
  scope: string;
  audience: string;
}

export interface Config {
  socket: string;
  api: string;
  sign_in?: SignInConfig;
}

export interface Bearer {
  readonly token: string;
  /** Whether there is now a newer token than this one. Throws if that cannot be found out. */
  renew(stale: string): Promise<boolean>;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
    /** In seconds, if a limit refused it. */
    readonly retryAfter = 0,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function request<Body>(url: string, init?: RequestInit): Promise<Body> {
  const response = await fetch(url, { cache: "no-store", ...init }).catch(() => {
    throw new ApiError("The server cannot be reached.");
  });
  const body = await response.json().catch(() => null);
  if (response.ok) return body;
  const { status } = response;
  // API Gateway's own throttle names no wait.
  const wait = body?.retry_after ?? (status === 429 ? 1 : 0);
  throw new ApiError(body?.message ?? `The server answered ${status}.`, status, wait);
}

export const loadConfig = () => request<Config>("config.json");

export class Api {
  constructor(
    private readonly base: string,
    private readonly bearer: Bearer,
    private readonly refused: (token: string, reason: string) => void,
    /** After a refusal, nothing is renewed until a call succeeds, or refused tabs would wake each other for ever. */
    private isDoubted = false,
  ) {}

  me = () => this.call<Me>(["me"]);
  threads = (q: string, offset: number, limit: number) =>
    this.call<Threads>(["threads"], { q, offset: `${offset}`, limit: `${limit}` });
  thread = (id: string) => this.call<Thread>(["threads", id]);
  change = (id: string, change: ThreadChange) => this.call<Thread>(["threads", id], {}, "PATCH", change);
  remove = (id: string) => this.call<unknown>(["threads", id], {}, "DELETE");
  fork = (id: string, fork: NewFork) => this.call<Thread>(["threads", id, "forks"], {}, "POST", fork);
  exportLink = (id: string) => this.call<SignedLink>(["threads", id, "export"]);
  rows = (id: string, offset: number, limit: number) =>
    this.call<Rows>(["artifacts", id, "rows"], { offset: `${offset}`, limit: `${limit}` });
  downloadLink = (id: string) => this.call<SignedLink>(["artifacts", id, "download"]);

  async call<Body>(path: string[], query = {}, method = "GET", body?: object): Promise<Body> {
    const url = new URL(`${this.base.replace(/\/$/, "")}/api/${path.map(encodeURIComponent).join("/")}`);
    url.search = new URLSearchParams(query).toString();
    const attempt = async (mayRenew: boolean): Promise<Body> => {
      const { token } = this.bearer;
      const headers = { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }) };
      try {
        if (!/^[!-~]+$/.test(token)) throw new ApiError("A token is made of ASCII letters, digits and signs.", 401);
        const reply = await request<Body>(url.href, { method, headers, body: JSON.stringify(body) });
        this.isDoubted = false;
        return reply;
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 401)) throw error;
        if (mayRenew && (await this.bearer.renew(token))) return attempt(false);
        this.isDoubted = true;
        this.refused(token, error.message);
        throw error;
      }
    };
    return attempt(!this.isDoubted);
  }
}
