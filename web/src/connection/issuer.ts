import { ErrorResponse, ErrorTimeout, OidcClient, type SigninResponse, WebStorageStateStore } from "oidc-client-ts";
import type { SignInConfig } from "./api";
import { newKey } from "./key";

const PATIENCE_SECONDS = 15;

/** What a sign-in gave. */
export interface Grant {
  /** The one that the server accepts. */
  token: string;
  idToken: string;
  refreshToken?: string;
  scope?: string;
  profile: SigninResponse["profile"];
  /** By the issuer's clock. */
  expiresAt: number;
  /** By this machine's clock, which may be wrong. */
  renewAt: number;
}

/** The OpenID Connect issuer, by the code flow with PKCE. This file and its library load on demand. */
export class Issuer {
  private readonly client: OidcClient;
  private readonly page = new URL("./", location.href).href;

  constructor(private readonly config: SignInConfig) {
    this.client = new OidcClient({
      authority: config.issuer,
      client_id: config.client_id,
      scope: config.scope,
      redirect_uri: this.page,
      stateStore: new WebStorageStateStore({ store: sessionStorage }),
      requestTimeoutInSeconds: PATIENCE_SECONDS,
    });
  }

  async signInAddress(): Promise<string> {
    if (!isSecureContext) throw new Error("A browser can sign in only from an https address.");
    const { audience, client_id } = this.config;
    const extraQueryParams = audience === client_id ? undefined : { audience };
    return (await this.client.createSigninRequest({ nonce: newKey(), extraQueryParams })).url;
  }

  /** Takes the address to which the issuer sent the browser back. */
  async finish(address: string): Promise<Grant> {
    try {
      return this.grantOf(await this.client.processSigninResponse(address));
    } catch (error) {
      throw error instanceof ErrorResponse ? new Error(error.error_description || error.error || "") : error;
    }
  }

  /** Null if the issuer will not renew it. Throws if it could not be asked. */
  async renew({ refreshToken, idToken, scope, profile }: Grant): Promise<Grant | null> {
    if (!refreshToken) return null;
    const state = { refresh_token: refreshToken, id_token: idToken, scope, profile, session_state: null };
    try {
      const response = await this.client.useRefreshToken({ state, timeoutInSeconds: PATIENCE_SECONDS });
      return { ...this.grantOf(response), refreshToken: response.refresh_token ?? refreshToken };
    } catch (error) {
      if (isPassing(error)) throw error;
      return null;
    }
  }

  /** Revokes what can be, and gives the address that ends the issuer's own session. Throws if it has none. */
  async signOutAddress({ refreshToken, idToken }: Grant): Promise<string> {
    if (refreshToken) await this.client.revokeToken(refreshToken, "refresh_token").catch(() => {});
    const request = await this.client.createSignoutRequest({
      id_token_hint: idToken,
      post_logout_redirect_uri: this.page,
      // Cognito reads these in place of the standard two.
      client_id: this.config.client_id,
      extraQueryParams: { logout_uri: this.page },
    });
    return request.url;
  }

  private grantOf({ id_token, access_token, refresh_token, scope, profile }: SigninResponse): Grant {
    const token = [id_token, access_token].find((each) => [claimsOf(each).aud].flat().includes(this.config.audience));
    if (!token || !id_token) throw new Error(`It gave no token for the audience “${this.config.audience}”.`);
    const { exp = 0, iat = Date.now() / 1000 } = claimsOf(token);
    const renewAt = Date.now() + Math.max(0.75 * (exp - iat), 5) * 1000;
    return { token, idToken: id_token, refreshToken: refresh_token, scope, profile, expiresAt: exp * 1000, renewAt };
  }
}

/** The library gives a failure of HTTP, such as a proxy's error page, only as words. */
function isPassing(error: unknown): boolean {
  if (error instanceof ErrorResponse) return ["server_error", "temporarily_unavailable"].includes(error.error ?? "");
  return error instanceof TypeError || error instanceof ErrorTimeout || /\((429|5\d\d)\)|Content-Type/.test(`${error}`);
}

/** Unverified: the server is the one that trusts a token. An access token need not be a JWT. */
function claimsOf(token = ""): { aud?: string | string[]; exp?: number; iat?: number } {
  try {
    return JSON.parse(atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"))) ?? {};
  } catch {
    return {};
  }
}
