import type { Page } from "@playwright/test";
import type { components } from "../src/api/schema.gen";
import { expect } from "./fixtures";

type Schemas = components["schemas"];

/** Runs a job to its end, unless the request says not to wait, and gives its jid. */
export const runJob = (page: Page, request: Schemas["JobRequest"]) =>
  runJobText(page, JSON.stringify({ wait: true, ...request }));

/** Sends a job's request as it is written, for values that JavaScript would change. */
export async function runJobText(page: Page, json: string): Promise<string> {
  const response = await page.request.post("../api/v1/jobs", { data: Buffer.from(json), timeout: 0 });
  await expect(response).toBeOK();
  return (await response.json()).jid;
}

/** The jobs that fit a query of GET /jobs, newest first. */
export async function findJobs(page: Page, query: string): Promise<Schemas["Job"][]> {
  return (await (await page.request.get(`../api/v1/jobs?${query}`)).json()).items;
}
