/** A request that failed. The status is 0 if no answer came, and the code empty if Pawl gave none. */
export class PawlError extends Error {
  override name = "PawlError";

  constructor(
    message: string,
    readonly status = 0,
    readonly code = "",
  ) {
    super(message);
  }

  /** Whether Pawl itself, and no proxy before it, said no. Asking again would not help. */
  get refused(): boolean {
    return this.code !== "" && this.status >= 400 && this.status < 500 && this.status !== 429;
  }
}

export function asPawlError(error: unknown): PawlError {
  if (error instanceof PawlError) return error;
  return new PawlError(`Pawl did not answer: ${String(error instanceof Error ? (error.cause ?? error) : error)}`);
}

interface Request {
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export class Connection {
  readonly #url: string;
  readonly #key: string;

  constructor(
    url: string,
    key: string,
    readonly timeoutMs: number,
    readonly warn: (message: string) => void,
  ) {
    if (!/^https?:\/\//.test(url)) throw new TypeError("Pawl's URL must start with http:// or https://");
    this.#url = url.replace(/\/$/, "");
    this.#key = key.trim();
  }

  /** Sends a request, and throws unless it succeeds or finds nothing changed. */
  async open(method: string, path: string, { body, headers, signal }: Request): Promise<Response> {
    const response = await fetch(this.#url + path, {
      method,
      body,
      headers: { Authorization: `Bearer ${this.#key}`, "Content-Type": "application/json", ...headers },
      signal: signal ?? AbortSignal.timeout(this.timeoutMs),
      redirect: "error",
    });
    if (response.ok || response.status === 304) return response;
    const problem = (await response.json().catch(() => null)) as { detail?: string; code?: string } | null;
    throw new PawlError(problem?.detail ?? `Pawl's address answered HTTP ${String(response.status)}`, response.status, problem?.code);
  }
}

/** Waits for work that never rejects, or for a time if that is sooner. */
export async function within(ms: number, work: Promise<void>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}
