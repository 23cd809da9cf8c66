const variable = /\{\{[ \t]*([\p{L}_][\p{L}\p{M}\p{Nd}_]*)[ \t]*\}\}/gu;

/** All that Pawl serves of a playbook. */
export interface Content {
  readonly instructions: string;
  readonly version?: number;
  readonly house_version?: number;
  readonly vars?: Readonly<Record<string, string>>;
  readonly model?: string;
  readonly temperature?: number;
  readonly top_p?: number;
  readonly max_tokens?: number;
  readonly bound?: readonly { name: string; on_demand: boolean; description?: string; body?: string }[];
  readonly [field: string]: unknown;
}

/** The instructions have variables with neither a value nor a default. */
export class MissingVariablesError extends Error {
  override name = "MissingVariablesError";

  constructor(readonly names: string[]) {
    super(`the playbook needs a value for ${names.join(", ")}`);
  }
}

/** What an environment serves. */
export class Playbook {
  constructor(
    readonly name: string,
    readonly content: Content,
  ) {}

  /** A fallback has none. */
  get version(): number | undefined {
    return this.content.version;
  }

  /** Returns the system message: the instructions with their variables filled in, then the context files. */
  render(values: Readonly<Record<string, string | undefined>> = {}): string {
    const given = new Map(Object.entries(values));
    const defaults = new Map(Object.entries(this.content.vars ?? {}));
    const missing = new Set<string>();
    const filled = this.content.instructions.replace(variable, (written, name: string) => {
      const value = given.get(name) ?? defaults.get(name);
      if (value === undefined) missing.add(name);
      return value ?? written;
    });
    if (missing.size > 0) throw new MissingVariablesError([...missing]);
    return withContext(filled, this.content);
  }
}

export function withContext(instructions: string, content: Content): string {
  const given = (content.bound ?? []).filter((text) => !text.on_demand);
  return [instructions, ...given.map((text) => `# ${text.name}\n\n${text.body ?? ""}`)].join("\n\n");
}
