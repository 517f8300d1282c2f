import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

export interface Demo {
  url: string;
  /** The simulated master's folder, which has the file roots under srv and its own files under master. */
  folder: string;
  /** Writes a file below that folder. */
  write: (path: string, content: string | Uint8Array) => void;
  stop: () => Promise<void>;
}

const binary = join(import.meta.dirname, "../../bin/saltgate");

/** Starts a demo in which nothing happens but what a test does. */
export const startDemo = (...flags: string[]) => startLivelyDemo("--still", ...flags);

/** Starts `saltgate demo` on a free port. `make build` makes the binary. */
export async function startLivelyDemo(...flags: string[]): Promise<Demo> {
  const temporary = mkdtempSync(join(tmpdir(), "ui-"));
  const child = spawn(binary, ["demo", "--listen=127.0.0.1:0", ...flags], {
    env: { ...process.env, TMPDIR: temporary },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const ended = once(child, "exit");
  process.once("exit", () => child.kill());
  const [welcome] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  const url = /http:\/\/[\d.:]+/.exec(String(welcome))?.[0];
  if (!url) throw new Error(`The demo did not start:\n${log}`);
  while (!(await fetch(`${url}/readyz`)).ok) await new Promise((resolve) => setTimeout(resolve, 100));

  const folder = join(temporary, readdirSync(temporary).find((name) => name.startsWith("saltgate-demo")) ?? "");
  return {
    url,
    folder,
    write(path, content) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    },
    async stop() {
      child.kill("SIGINT");
      await ended;
      rmSync(temporary, { recursive: true });
    },
  };
}
