import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Page } from "@playwright/test";
import { expect } from "./fixtures";

/** Opens the Run page with its form filled in. */
export async function openRun(page: Page, fields: Record<string, string>, words: string[] = []) {
  await page.goto(`run?${new URLSearchParams([...Object.entries(fields), ...words.map((word) => ["arg", word])])}`);
}

export const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });
export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

/** Records the jobs and rollouts that the page asks for. */
export function watchSends(page: Page) {
  const sent: { key: string | undefined; body: Record<string, unknown>; text: string | null }[] = [];
  page.on("request", (request) => {
    if (request.method() !== "POST" || !/\/(jobs|rollouts)$/.test(request.url())) return;
    sent.push({ key: request.headers()["idempotency-key"], body: request.postDataJSON(), text: request.postData() });
  });
  return sent;
}

export async function copied(page: Page, name: string): Promise<string> {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await button(page, name).click();
  const read = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(read).not.toBe("");
  return read();
}

export const bash = async (script: string, env: Record<string, string> = {}) =>
  (await promisify(execFile)("bash", ["-c", script], { env: { ...process.env, ...env } })).stdout;

/** Waits until the page shows a job, and gives its jid. */
export async function shownJob(page: Page): Promise<string> {
  await page.waitForURL(/\/jobs\/\d+/);
  return /\d{20}/.exec(page.url())?.[0] ?? "";
}

/** Runs the copied curl command, and gives its job's jid. */
export async function runCurl(page: Page): Promise<string> {
  const login = await page.request.post("../api/v1/login", { data: { username: "admin", password: "admin" } });
  return JSON.parse(await bash(await copied(page, "Copy as curl"), { SALTGATE_TOKEN: (await login.json()).token })).jid;
}

/** A job's only return, as JSON text, so that no digit is lost. */
export async function returnText(page: Page, jid: string): Promise<string> {
  await page.request.get(`../api/v1/jobs/${jid}?wait=60`, { timeout: 0 });
  const text = await (await page.request.get(`../api/v1/jobs/${jid}/returns`)).text();
  expect(JSON.parse(text).items).toMatchObject([{ status: "succeeded" }]);
  return /"value":(.*),"truncated"/s.exec(text)?.[1] ?? text;
}

/** Words that a shell, JSON or YAML could each get wrong. */
export const awkwardWords = [
  'it\'s $(echo no) `echo no` $HOME \\ "x" !! ; *',
  "--version",
  "two\nlines\tand \u001b[201~ \u202e!'\\",
  "12345678901234567891",
  "1234567890123456789",
  "1.10",
  "0755",
  "'5'",
  "''",
  "yes",
  "None",
  "a,b # é😀",
  "~",
  "2027-01-02",
  "[1, two, 3.0]",
  'pillar={"z": 1, "10": {"b": null}, "a": "#"}',
  "jid_like=12345678901234567891",
  "huge=123456789012345678901234",
  "n=1",
  "n=2",
  "empty=",
  "a==b",
];

/** The fields of a job whose values JavaScript's JSON or Salt's YAML would change. */
export const awkwardCall =
  '"arg":[3.0,-0.0,1e+16,1e-05,9007199254740993,"3.0","1e+16",5,"5","yes","a: b # c","x\\ny\u0085\u007f",[2.0,1e+22,"1e5"]],' +
  '"kwarg":{"pillar":{"z":1.0,"10":{"b":null},"2":[]},"t":true,"s":"on"}';
