import { asPawlError, type Connection, PawlError, within } from "./http.js";
import { type Content, Playbook } from "./playbook.js";

/** How long before a copy is checked again. */
const maxAgeMs = 500;
/** How long a check may hold up a caller who has something to go on with. */
const graceMs = 250;

/** One playbook. It checks only when asked, so an idle process sends nothing, and one that was frozen is still current. */
export class Cached {
  #check?: Promise<void>;
  #began = 0;
  #deadline = 0;
  #etag = "";
  #playbook?: Playbook;
  #error?: PawlError;

  constructor(
    private readonly connection: Connection,
    private readonly name: string,
    private readonly path: string,
  ) {}

  async get(fallback?: Playbook): Promise<Playbook> {
    const now = Date.now();
    if (!this.#check && Math.abs(now - this.#began) >= maxAgeMs) {
      this.#deadline = now + (this.#began ? graceMs : this.connection.timeoutMs);
      this.#began = now;
      this.#check = this.#fetch().finally(() => (this.#check = undefined));
    }
    if (!(this.#playbook ?? fallback)) await this.#check;
    else if (this.#check && now < this.#deadline) await within(this.#deadline - now, this.#check);
    const playbook = this.#playbook ?? fallback;
    if (!playbook) throw asPawlError(this.#error);
    return playbook;
  }

  async #fetch(): Promise<void> {
    try {
      const response = await this.connection.open("GET", this.path, { headers: { "If-None-Match": this.#etag } });
      if (response.ok) {
        const live = (await response.json()) as Content;
        if (typeof live.instructions !== "string") throw new PawlError("the answer is not a playbook");
        this.#playbook = new Playbook(this.name, live);
        this.#etag = response.headers.get("ETag") ?? "";
      }
      this.#error = undefined;
    } catch (thrown) {
      const error = asPawlError(thrown);
      if (!this.#error) this.connection.warn(`cannot fetch ${this.path}: ${error.message}`);
      this.#error = error;
    }
  }
}
