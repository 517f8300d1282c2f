// Times the jobs and minions pages beside SaltGUI's. integration/bench starts the lab, and reports what this writes.
import { writeFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { bytesLoaded, signedIn, takeTurns, timeToUsable, type Usable } from "./measure";

const { SALTGATE_URL = "", SALTGUI_URL, MINIONS, OS, RESULTS = "" } = process.env;
const count = Number(MINIONS);

/** The newest jobs soon are those that SaltGUI itself has run, which only saltgate lists. */
const aFunction = "(test|cmd|grains|manage|key|minions)\\.[a-z_]+";

type Side = [url: string, Usable];

const cases: Record<string, [ours: Side, peer: Side]> = {
  "The jobs page, to its first 15 jobs": [
    ["jobs", { selector: "main [data-row]", text: aFunction, count: 15 }],
    [`${SALTGUI_URL}#jobs`, { selector: "#page-jobs tbody tr", text: aFunction, count: 15 }],
  ],
  "The minions page, to each minion's id": [
    ["minions", { selector: "main [data-row]", count }],
    [`${SALTGUI_URL}#minions`, { selector: "#page-minions span.minion-id", count }],
  ],
  "The minions page, to each minion's system": [
    ["minions", { selector: "main [data-row]", text: OS, count }],
    [`${SALTGUI_URL}#minions`, { selector: "#page-minions td.os", text: OS, count }],
  ],
};

test("beside SaltGUI", async ({ browser }) => {
  const ours = await (await signedIn(browser, SALTGATE_URL)).newPage();
  await ours.goto("");
  await ours.getByRole("img", { name: "Jobs over time" }).waitFor();
  const ourBytes = await bytesLoaded(ours);

  const peer = await (await browser.newContext()).newPage();
  await peer.addInitScript(() => performance.setResourceTimingBufferSize(1000));
  await peer.goto(`${SALTGUI_URL}`);
  await peer.locator("#username").fill("admin");
  const peerBytes = await bytesLoaded(peer);
  await peer.locator("#password").fill("admin");
  await peer.locator("#page-login select").selectOption("file");
  await peer.locator("#login-button").click();
  await expect(peer.locator("#page-minions td.os", { hasText: OS })).toHaveCount(count);

  const timed = [];
  for (const [name, [our, their]] of Object.entries(cases)) {
    const times = await takeTurns(
      () => timeToUsable(ours, ...our),
      () => timeToUsable(peer, ...their),
    );
    timed.push({ name, ours: times[0], peer: times[1] });
  }
  writeFileSync(RESULTS, JSON.stringify({ cases: timed, ourBytes, peerBytes }));
});
