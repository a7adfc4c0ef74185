"use strict";
// Everything from the report goes in as text, never as markup. Lists are drawn a page at a time, when opened.
const report = JSON.parse(document.getElementById("report").textContent);
const PAGE = 50;
const TONES = {
  failed: "failed", held: "held", planned: "can be cured", cured: "cured",
  finding: "reported", out: "out, not in this run", healthy: "healthy", unseen: "not examined",
};
const FINDING_TONES = { failed: "failed", held: "held", planned: "planned", repaired: "cured", reported: "finding" };
const NODE_TONES = { resumed: "cured", planned: "planned", held: "held", none: "out" };

const byId = (id) => document.getElementById(id);
const count = (number, noun) => `${Math.round(number).toLocaleString("en")} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
const utc = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const placeOf = (finding) => finding.node ?? finding.host;

const outNodes = new Map(report.nodes.filter((node) => node.out).map((node) => [node.name, node]));
const findingsAt = groupBy(report.findings, placeOf);
const examined = new Set(report.examined);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function folded(className, summary, content) {
  const details = make("details", className, make("summary", "", ...summary));
  details.addEventListener("toggle", () => details.append(make("div", "", ...content())), { once: true });
  return details;
}

function paged(items, draw, start = 0) {
  const rest = items.length - start - PAGE;
  const more = rest > 0 && make("button", "", `Show more (${rest} left)`);
  if (more) more.onclick = () => more.replaceWith(...paged(items, draw, start + PAGE));
  return [...items.slice(start, start + PAGE).map(draw), more].filter(Boolean);
}

const line = (label, text) => text && make("p", "", make("span", "quiet", `${label}: `), text);
const block = (label, text) => text && make("div", "", make("span", "quiet", label), make("pre", "", text));
const tag = (tone, text) => make("span", `tag ${tone}`, text);

function toneOfFinding(finding) {
  const isCured = outNodes.get(finding.node)?.decision === "resumed" && finding.proof && finding.outcome !== "failed";
  if (isCured) return "cured";
  const node = outNodes.get(finding.node);
  if (finding.outcome === "reported" && node?.decision === "held" && node.cause === finding.cause) return "held";
  return finding.outcome === "reported" && finding.proposed && !finding.proof ? "planned" : FINDING_TONES[finding.outcome];
}

function toneOf(name) {
  const tones = (findingsAt.get(name) ?? []).map(toneOfFinding);
  if (outNodes.has(name) && !tones.includes("failed")) return NODE_TONES[outNodes.get(name).decision];
  return Object.keys(TONES).find((tone) => tones.includes(tone)) ?? (examined.has(name) ? "healthy" : "unseen");
}

function findingDetails(finding, title) {
  const doubt = finding.confidence === "possible" ? "Possibly: " : "";
  const tone = toneOfFinding(finding);
  return folded("", [make("b", "", title), tag(tone, TONES[tone]), doubt + finding.summary], () => [
    line("Held", finding.why),
    line("Proof", finding.proof),
    tone !== "cured" && line("Advice", finding.advice),
    block("Evidence", finding.evidence.map((item) => `${item.source}: ${item.text}`).join("\n")),
    block("Edit", finding.patch),
    block("Note", finding.note),
  ]);
}

function nodeLines(node) {
  const since = node.reason_time ? `, at ${utc(node.reason_time)} UTC` : "";
  return [
    line("Was", `${[node.state, ...node.flags].join("+")}: ${node.reason ?? "no reason"} (${node.owner}${since})`),
    line(node.decision === "none" ? "Left" : node.decision[0].toUpperCase() + node.decision.slice(1), node.why),
    line("Next", node.next_step),
  ];
}

function choose(cell) {
  byId("grid").querySelector(".chosen")?.classList.remove("chosen");
  cell.classList.add("chosen");
  const name = cell.title;
  const findings = (findingsAt.get(name) ?? []).map((finding) => findingDetails(finding, finding.cause));
  const heading = make("h3", "", `${name} `, tag(toneOf(name), TONES[toneOf(name)]));
  byId("chosen").replaceChildren(make("div", "", heading, ...(outNodes.has(name) ? nodeLines(outNodes.get(name)) : []), ...findings));
}

function drawGrid() {
  const names = [...new Set([...report.all, ...report.nodes.map((node) => node.name), ...findingsAt.keys()])];
  const isSmall = names.length <= 120;
  const cells = names.map((name) => Object.assign(make("i", toneOf(name), isSmall && name), { title: name }));
  const grid = byId("grid");
  grid.className = names.length > 1000 ? "large" : isSmall ? "small" : "";
  cells.forEach((cell) => grid.append(cell));
  grid.onclick = (event) => event.target !== grid && choose(event.target);
  const totals = groupBy(cells, (cell) => cell.className);
  const present = Object.keys(TONES).filter((tone) => totals.has(tone));
  byId("legend").append(...present.map((tone) => tag(tone, `${totals.get(tone).length.toLocaleString("en")} ${TONES[tone]}`)));
  byId("search").oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    const matches = cells.filter((cell) => !cell.classList.toggle("dim", !cell.title.toLowerCase().includes(wanted)));
    const found = matches.find((cell) => cell.title.toLowerCase() === wanted) ?? (matches.length === 1 && matches[0]);
    if (found) choose(found);
  };
}

function causeDetails(cause, findings, lost, worst) {
  const nodes = findings.length ? [] : [...outNodes.values()].filter((node) => node.cause === cause);
  const tones = groupBy(findings.length ? findings.map(toneOfFinding) : nodes.map((node) => toneOf(node.name)), String);
  const hours = lost && [lost.gpu_hours > 0 && count(lost.gpu_hours, "GPU-hour"), count(lost.core_hours, "core-hour")];
  const cost = lost && make("span", "cost", hours.filter(Boolean).join(", "), Object.assign(make("progress"), { max: worst, value: lost.core_hours }));
  const summary = [make("b", "", cause), ...[...tones].map(([tone, all]) => tag(tone, `${all.length} ${TONES[tone]}`)), cost];
  return folded("cause", summary, () => [
    ...paged(findings, (finding) => findingDetails(finding, finding.host)),
    ...paged(nodes, (node) => folded("", [make("b", "", node.name), node.reason], () => nodeLines(node))),
  ]);
}

function drawCauses() {
  const lost = new Map(report.lost.map((row) => [row.cause, row]));
  const findings = groupBy(report.findings, (finding) => finding.cause);
  const commonest = [...findings.keys()].sort((a, b) => findings.get(b).length - findings.get(a).length);
  const worst = Math.max(1, ...report.lost.map((row) => row.core_hours));
  const causes = [...new Set([...lost.keys(), ...commonest])];
  const rows = causes.map((cause) => causeDetails(cause, findings.get(cause) ?? [], lost.get(cause), worst));
  byId("causes").append(...(rows.length ? rows : [make("p", "quiet", "None.")]));
}

function drawTimeline() {
  const logged = report.findings.flatMap((finding) =>
    finding.events.map((event) => ({ ...event, place: placeOf(finding), tone: toneOfFinding(finding) })));
  const drains = [...outNodes.values()].filter((node) => node.reason_time).map((node) => (
    // A drain is stamped in whole seconds, and follows what was logged in the same one.
    { time: node.reason_time + 0.999, text: `Taken out: ${node.reason}`, place: node.name, tone: toneOf(node.name) }));
  const unique = new Map([...logged, ...drains].map((event) => [`${event.time} ${event.place} ${event.text}`, event]));
  const events = [...unique.values()].sort((a, b) => b.time - a.time);
  byId("timeline-section").hidden = !events.length;
  byId("timeline").append(make("p", "quiet", "Latest first, in UTC."), ...paged(events, (event) =>
    make("div", `event ${event.tone}`, make("span", "quiet", utc(event.time)), make("b", "", event.place), make("span", "", event.text))));
}

function drawHeader() {
  const { name, slurm_version: version } = report.cluster;
  const about = [name && `Cluster ${name}`, version && `Slurm ${version}`, `run ${report.run_id}`, `${utc(report.started)} UTC`];
  document.title = byId("headline").textContent = report.headline;
  byId("about").textContent = about.filter(Boolean).join(" · ");
  byId("errors").append(...report.errors.map((text) => make("p", "error", text)), ...report.notes.map((text) => make("p", "", text)));
}

drawHeader();
drawGrid();
drawCauses();
drawTimeline();
byId("jobs-section").hidden = !report.held_jobs.length;
byId("jobs").append(...paged(report.held_jobs, (job) => line(`Job ${job.id} of ${job.user}`, job.reason)));
