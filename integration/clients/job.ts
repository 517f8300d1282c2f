// Runs a job through the generated TypeScript client: job.js URL USER PASSWORD TARGET.
import createClient from "openapi-fetch";
import type { components, paths } from "./saltgate.js";

const [url, username, password, tgt] = process.argv.slice(2);
const baseUrl = `${url}/api/v1`;

function answer<T>({ data, error }: { data?: T; error?: components["schemas"]["Problem"] }): T {
  if (data === undefined) {
    console.error(error?.code);
    process.exit(1);
  }
  return data;
}

const login = answer(await createClient<paths>({ baseUrl }).POST("/login", { body: { username, password } }));
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${login.token}` } });

const body = { tgt, fun: "test.arg", arg: [1], kwarg: { language: "typescript" }, wait: true };
const { jid, status } = answer(await client.POST("/jobs", { body }));

console.log(jid, status);
for (const item of answer(await client.GET("/jobs/{jid}/returns", { params: { path: { jid } } })).items) {
  console.log(item.minion, item.status, JSON.stringify(item.value));
}
