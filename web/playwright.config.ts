import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function chromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (!found) throw new Error("Put Chromium on the PATH, or set CHROMIUM to its program.");
  return found;
}

export default defineConfig({
  testDir: "e2e",
  // The files named *.lab.ts need more than the demo. The Go tests named TestConsole* start a lab for them.
  testMatch: process.env.SALTGATE_LAB ? "*.lab.ts" : "*.spec.ts",
  outputDir: "../node_modules/.cache/playwright",
  // One demo serves all tests in turn.
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1360, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    reducedMotion: "reduce",
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium(),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
    },
  },
});
