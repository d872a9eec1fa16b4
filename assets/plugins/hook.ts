// Runs `mudpuppy hook` for a plugin. Setup joins this file and the host's own into one module.

import { execFile } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

interface Installation {
  program: string;
  home: string;
  host: string;
  /** How long the hook may take over a call, which includes waiting for the owner. */
  timeoutSeconds: number;
}

declare const INSTALLATION: Installation;

export type Payload = Record<string, unknown>;

export interface Reply {
  decision: "allow" | "ask" | "deny" | "none";
  reason: string;
  /** Text for a new session's system prompt. */
  context?: string;
}

/** How a call ended. Its output is never sent. */
export interface Ending {
  outcome: "ok" | "failed" | "refused" | "background";
  exit_code?: number;
}

const DECISIONS: unknown[] = ["allow", "ask", "deny", "none"];
const REPORT_TIMEOUT_SECONDS = 30;
const CARD_CLOSE_ATTEMPTS = 10;
const CARD_CLOSE_MILLISECONDS = 1000;

/** The command that starts mudpuppy's MCP server. */
export function serverCommand(): [string, ...string[]] {
  return [INSTALLATION.program, "mcp", "--home", INSTALLATION.home];
}

/** Asks about a call. Anything but a proper reply in time is a denial. */
export async function judge(event: string, call: Payload, signal?: AbortSignal): Promise<Reply> {
  try {
    return await runHook(event, call, INSTALLATION.timeoutSeconds, signal);
  } catch (error) {
    const reason = `mudpuppy: this call could not be checked, so it is denied: ${describe(error)}`;
    return { decision: "deny", reason: `${reason}. Tell the owner to run: mudpuppy doctor` };
  }
}

/** Sends an event that decides no call. A failure is shown to the user, and the agent goes on. */
export async function report(
  event: string,
  payload: Payload,
  warn: (message: string) => void,
): Promise<Reply> {
  try {
    return await runHook(event, payload, REPORT_TIMEOUT_SECONDS);
  } catch (error) {
    warn(`mudpuppy: ${describe(error)}. Run: mudpuppy doctor`);
    return { decision: "none", reason: "" };
  }
}

/** The card that asks the owner about a call while the host's own prompt is open. */
export class Card {
  /** The owner's answer. Its decision is `none` if the card closed without one. */
  readonly answer: Promise<Reply>;
  private readonly call: Payload;
  private readonly withdrawal = new AbortController();

  constructor(call: Payload) {
    this.call = call;
    this.answer = judge("PermissionRequest", call, this.withdrawal.signal);
  }

  /** Closes the card with the answer from the prompt. Returns the owner's if that came first. */
  async close(allowed: boolean, warn: (message: string) => void): Promise<Reply | undefined> {
    let answer: Reply | undefined;
    // A very quick answer can arrive before the card has been raised, and is then sent again.
    for (let attempt = 0; !answer && attempt < CARD_CLOSE_ATTEMPTS; attempt++) {
      await report("PermissionAnswered", { ...this.call, allowed }, warn);
      answer = await Promise.race([this.answer, delay(CARD_CLOSE_MILLISECONDS, undefined)]);
    }
    this.withdraw();
    return answer;
  }

  withdraw(): void {
    this.withdrawal.abort();
  }
}

/** The user and a project can both have this plugin. Only one copy is to ask about each call. */
export function isFirstToSee(call: object): boolean {
  const shared = globalThis as Record<symbol, WeakSet<object> | undefined>;
  const seen = (shared[Symbol.for(`mudpuppy ${INSTALLATION.home}`)] ??= new WeakSet());
  const isFirst = !seen.has(call);
  seen.add(call);
  return isFirst;
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function runHook(
  event: string,
  payload: Payload,
  timeoutSeconds: number,
  signal?: AbortSignal,
): Promise<Reply> {
  const { program, home, host } = INSTALLATION;
  const input = JSON.stringify({ hook_event_name: event, ...payload });
  return new Promise((resolve, reject) => {
    const words = ["hook", "--host", host, "--home", home];
    const hook = execFile(program, words, { signal }, (error, output) => {
      clearTimeout(timer);
      const reply = parseReply(output);
      // The hook exits with an error on a payload that it cannot read, but still says why.
      if (reply && (!error || reply.decision === "deny")) {
        resolve(reply);
      } else {
        const cause = error ? `failed (${error.signal ?? error.code})` : "gave no valid reply";
        reject(new Error(`${program} ${cause}`));
      }
    });
    // The option `timeout` of execFile would go on waiting for a hook that ignores the signal.
    const timer = setTimeout(() => {
      hook.kill();
      reject(new Error(`${program} did not reply within ${timeoutSeconds} s`));
    }, timeoutSeconds * 1000);
    // A hook that stops reading breaks the pipe. Its exit says why, and is handled above.
    hook.stdin?.on("error", () => undefined);
    hook.stdin?.end(input);
  });
}

function parseReply(output: string): Reply | undefined {
  try {
    const reply = JSON.parse(output) as Reply;
    return DECISIONS.includes(reply.decision) ? reply : undefined;
  } catch {
    return undefined;
  }
}
