import type { Me, Rows, Link as SignedLink, Thread, ThreadChange, Threads } from "../wire/generated";

export interface Config {
  socket: string;
  api: string;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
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
  if (!response.ok) throw new ApiError(body?.message ?? `The server answered ${response.status}.`, response.status);
  return body;
}

export const loadConfig = () => request<Config>("config.json");

export class Api {
  constructor(
    private readonly base: string,
    private readonly token: string,
    private readonly refused: () => void,
  ) {}

  me = () => this.call<Me>(["me"]);
  threads = (q: string, offset: number, limit: number) =>
    this.call<Threads>(["threads"], { q, offset: `${offset}`, limit: `${limit}` });
  thread = (id: string) => this.call<Thread>(["threads", id]);
  change = (id: string, change: ThreadChange) => this.call<Thread>(["threads", id], {}, "PATCH", change);
  remove = (id: string) => this.call<unknown>(["threads", id], {}, "DELETE");
  exportLink = (id: string) => this.call<SignedLink>(["threads", id, "export"]);
  rows = (id: string, offset: number, limit: number) =>
    this.call<Rows>(["artifacts", id, "rows"], { offset: `${offset}`, limit: `${limit}` });
  downloadLink = (id: string) => this.call<SignedLink>(["artifacts", id, "download"]);

  async call<Body>(path: string[], query = {}, method = "GET", body?: object): Promise<Body> {
    const url = new URL(`${this.base.replace(/\/$/, "")}/api/${path.map(encodeURIComponent).join("/")}`);
    url.search = new URLSearchParams(query).toString();
    const headers = { Authorization: `Bearer ${this.token}`, ...(body && { "Content-Type": "application/json" }) };
    try {
      return await request<Body>(url.href, { method, headers, body: JSON.stringify(body) });
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) this.refused();
      throw error;
    }
  }
}
