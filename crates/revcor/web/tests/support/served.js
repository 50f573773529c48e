// A running `revcor serve`, and readers for what it stored.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { PNG } from "pngjs";
import { Lab, REVCOR } from "./lab.js";

// Serves a study until the test `t` ends.
export async function serve(t, lab, options = "--port 0", study = "s") {
  const child = spawn(REVCOR, ["serve", study, ...options.split(" ")], { cwd: lab.folder });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  t.after(kill);
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const links = [];
  for await (const line of createInterface(child.stdout)) {
    if (!line.includes("://")) break;
    links.push(line.match(/http\S+/)[0]);
  }
  if (links.length === 0) throw new Error(errors);
  const [url, experimenter] = links;
  return { url, experimenter, port: new URL(url).port, pid: child.pid, kill };
}

// Replaces the study's [run] and all that follows it.
export function setRun(lab, run) {
  lab.write("s/study.toml", `${lab.read("s/study.toml").split("\n[run]\n")[0]}\n[run]\n${run}`);
}

let exports = 0;

// The stored trials of a study whose texts have no line breaks.
export function trials(lab) {
  const name = `trials${(exports += 1)}.csv`;
  lab.run(`export s --to csv --out ${name}`);
  const [header, ...rows] = lab
    .read(name)
    .trim()
    .split("\n")
    .map((line) => line.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/));
  return rows.map((row) => Object.fromEntries(header.map((name, column) => [name, row[column]])));
}

// The analysis's entries of one name, by default for everyone.
export function result(lab, list, name, category = null, participant = null) {
  const entries = JSON.parse(lab.read("s/results/results.json"))[list];
  return entries.filter(
    (entry) =>
      entry.name === name && entry.participant === participant && (entry.category ?? null) === category,
  );
}

export function readMap(lab, entry) {
  const bytes = readFileSync(lab.path(`s/results/${entry.file}`));
  return [...new Float32Array(Uint8Array.from(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer)];
}

// `colour(x, y)` gives a grey level, or red, green and blue.
export function writeImage(lab, name, [width, height], colour) {
  const png = new PNG({ width, height });
  for (let pixel = 0; pixel < width * height; pixel++) {
    const value = colour(pixel % width, Math.floor(pixel / width));
    png.data.set([...(Array.isArray(value) ? value : [value, value, value]), 255], 4 * pixel);
  }
  lab.write(name, PNG.sync.write(png));
}

// Makes the study `s` with this [run], and serves it.
export async function start(t, run, kind = "two-image s --size 64x64 --trials 4") {
  const lab = new Lab(t);
  lab.run(`new ${kind} --seed 1`);
  setRun(lab, `fixation_ms = 0\n${run}`);
  return { lab, server: await serve(t, lab) };
}
