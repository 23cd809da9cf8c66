import { asPawlError, type Connection, within } from "./http.js";

export const runsPath = "/v1/runs";
const maxBatch = 100;
const maxBatchLength = 1 << 20;
const firstPauseMs = 100;
const longestPauseMs = 5000;

interface Letter {
  path: string;
  body: string;
}

/** Sends runs and ratings in order, and keeps each until Pawl answers. A run has its id, so sending it twice is safe. */
export class Outbox {
  dropped = 0;
  readonly #letters: Letter[] = [];
  #sending?: Promise<void>;
  #endPause?: () => void;
  #full = false;

  constructor(
    private readonly connection: Connection,
    private readonly capacity: number,
  ) {}

  put(letter: Letter): void {
    const wasFull = this.#full;
    this.#full = this.#letters.length >= this.capacity;
    if (this.#full) {
      this.dropped++;
      if (!wasFull) this.connection.warn("the buffer is full: new runs and ratings are dropped until Pawl answers");
      return;
    }
    this.#letters.push(letter);
    this.#sending ??= this.#sendAll();
  }

  async flush(timeoutMs: number): Promise<boolean> {
    this.#endPause?.();
    if (this.#sending) await within(timeoutMs, this.#sending);
    return this.#letters.length === 0;
  }

  readonly #flushAtExit = (): void => {
    void this.flush(this.connection.timeoutMs).then((sent) => {
      if (!sent) this.connection.warn("exiting with runs or ratings that Pawl has not received");
    });
  };

  async #sendAll(): Promise<void> {
    process.once("beforeExit", this.#flushAtExit);
    for (let pauseMs = firstPauseMs; this.#letters.length > 0; ) {
      try {
        await this.#send(this.#nextBatch());
        pauseMs = firstPauseMs;
      } catch (error) {
        if (pauseMs === firstPauseMs) this.connection.warn(`runs and ratings are kept for later: ${asPawlError(error).message}`);
        await new Promise<void>((resolve) => {
          this.#endPause = resolve;
          setTimeout(resolve, pauseMs).unref(); // an outage must not keep the process alive
        });
        pauseMs = Math.min(2 * pauseMs, longestPauseMs);
      }
    }
    process.off("beforeExit", this.#flushAtExit);
    this.#sending = undefined;
  }

  #nextBatch(): Letter[] {
    const batch = this.#letters.slice(0, maxBatch);
    let length = 0;
    const end = batch.findIndex(({ path, body }) => path !== runsPath || (length += body.length) > maxBatchLength);
    return end < 0 ? batch : batch.slice(0, Math.max(1, end));
  }

  async #send(batch: Letter[]): Promise<void> {
    const path = batch[0]?.path ?? runsPath;
    const bodies = batch.map((letter) => letter.body).join();
    try {
      const body = batch.length > 1 ? `[${bodies}]` : bodies;
      const response = await this.connection.open(path === runsPath ? "POST" : "PUT", path, { body });
      await response.arrayBuffer(); // which frees the connection
    } catch (thrown) {
      const error = asPawlError(thrown);
      // A proxy's limit on size is as final as Pawl's.
      if (!error.refused && error.status !== 413) throw error;
      if (batch.length > 1) {
        // An array is refused whole, and one bad run must not take the rest with it.
        for (const letter of batch) await this.#send([letter]);
        return;
      }
      this.dropped++;
      this.connection.warn(`${path} was refused, and is dropped: ${error.message}`);
    }
    this.#letters.splice(0, batch.length);
  }
}
