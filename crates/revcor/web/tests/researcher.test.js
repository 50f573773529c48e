// The experimenter's page while people run, and the report on paper and on a phone.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./support/browser.js";
import { Lab } from "./support/lab.js";
import { download, takePart, visit } from "./support/participant.js";
import { start } from "./support/served.js";

/** A4 within Chromium's usual margins, in the page's pixels. */
const PAPER = { width: 718, height: 1047 };

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

describe("a researcher", { concurrency: 3 }, () => {
  test("downloads the people's report and trials, with today's exclusions, and keeps results/", async (t) => {
    const { lab, server } = await start(t, "");
    lab.run("simulate s --participants 2");
    lab.run("analyze s");
    const earlier = lab.read("s/results/report.html");
    for (const name of ["ann", "bob"])
      await takePart(await visit(t, browser, `${server.url}?participant=${name}`));
    lab.write(
      "s/study.toml",
      `${lab.read("s/study.toml").replace(/^\[exclude\].*/m, "")}\n[exclude]\nparticipants = ["bob"]`,
    );
    const own = await visit(t, browser, server.experimenter);
    const report = await download(own, "download the report");
    assert.match(report, /4 trials of 1 participant/);
    assert.doesNotMatch(report, /model observer|href=/);
    assert.equal(lab.read("s/results/report.html"), earlier);
    assert.doesNotMatch(await download(own, "Trials (CSV)"), /simulated/);
  });

  test("keeps a selection and the focus in a table that goes on changing, and sees a new link", async (t) => {
    const { server } = await start(t, "");
    await takePart(await visit(t, browser, `${server.url}?participant=ann`), { until: 1 });
    const own = await visit(t, browser, server.experimenter, { viewport: { width: 500, height: 480 } });
    const button = own.getByRole("button", { name: "New link" });
    await button.waitFor();
    const { x, width } = await button.boundingBox();
    assert.ok(x + width <= 500);
    await button.press("Enter");
    const { y, height } = await own.getByText("Give this link").boundingBox();
    assert.ok(y + height <= 480);
    await own
      .getByText("ann", { exact: true })
      .first()
      .evaluate((name) => getSelection().selectAllChildren(name));
    await takePart(await visit(t, browser, `${server.url}?participant=bob`), { until: 1 });
    await own.getByRole("cell", { name: "bob" }).waitFor();
    assert.deepEqual(await own.evaluate(() => [String(getSelection()), document.activeElement.textContent]), [
      "ann",
      "New link",
    ]);
  });

  test("prints every column, and reads the main figure on a phone", async (t) => {
    const lab = new Lab(t);
    lab.run("new two-image s --size 64x64 --trials 200 --seed 1");
    for (const group of ["patients-in-remission", "controls"])
      lab.run(`simulate s --participants 2 --group ${group}`);
    lab.run("analyze s --by group");
    const url = String(pathToFileURL(lab.path("s/results/report.html")));
    const paper = await visit(t, browser, url, { viewport: PAPER });
    await paper.emulateMedia({ media: "print" });
    const edges = await paper
      .locator("table")
      .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
    assert.ok(edges.length > 2 && edges.every((edge) => edge <= PAPER.width + 1), String(edges));

    const phone = await visit(t, browser, url, { viewport: { width: 390, height: 664 } });
    const scales = await phone
      .locator(".plate img")
      .evaluateAll((all) => all.map((one) => one.width / one.getAttribute("width")));
    // Labels of 8 pt are 17 px at full size, so this keeps them over 10 px.
    assert.ok(scales.length > 1 && scales.every((scale) => scale > 0.6), String(scales));
    assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 390);
  });
});
