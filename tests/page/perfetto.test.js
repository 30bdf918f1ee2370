// The real Perfetto UI imports the exports whole, and without a complaint.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { csvExport, HOSTILE, HOSTILE_SHOWN, render, simulate } from "./harness.js";
import { inPerfetto } from "./perfetto.js";

const [SMS, TILES, STEPS, CONSUMERS, LAUNCHES] = [4, 2, 24, 2, 2];
const trace = simulate({
  sms: SMS,
  ctas: SMS,
  cluster: 2,
  tiles: TILES,
  steps: STEPS,
  stages: 2,
  launches: LAUNCHES,
  text: HOSTILE,
});
const rows = csvExport(trace, "--warps");
const chrome = render("export", "chrome", trace, "--warps");
const flows = JSON.parse(readFileSync(chrome, "utf8")).traceEvents.filter(({ ph }) => ph === "s");

async function checkImport(sql) {
  const one = async (query) => (await sql(query))[0][0];
  const complaints = "select name, value from stats where severity != 'info' and value > 0";
  assert.deepEqual(await sql(complaints), []);
  assert.equal(await one("select count(*) from slice"), rows.length);
  assert.equal(await one("select count(*) from slice where dur < 0 or (depth > 0 and dur > 0)"), 0);
  assert.equal(await one("select count(*) from flow"), flows.length);

  const batches = await one(`
    select count(*) from slice join thread_track on track_id = thread_track.id
    join thread using (utid) where category = 'wgmma_issue' and thread.name like 'Consumer%'`);
  assert.equal(batches, LAUNCHES * SMS * TILES * STEPS * CONSUMERS);
  const ranges = await sql("select distinct name from slice where category = 'range'");
  assert.deepEqual(ranges, [[HOSTILE_SHOWN]]);
  const busiest = await one(`
    select max(value) from counter join counter_track on track_id = counter_track.id
    where name like '%tensor cores busy%'`);
  assert.equal(busiest, 100);
}

test("Perfetto's own format", () =>
  inPerfetto(render("export", "perfetto", trace, "--warps"), async (sql) => {
    await checkImport(sql);
    const arrows = await sql(`
      select distinct a.category || ' > ' || b.category from flow
      join slice a on slice_out = a.id join slice b on slice_in = b.id`);
    for (const arrow of [
      "load > full_wait",
      "full_wait > wgmma_issue",
      "wgmma_issue > arrive",
      "arrive > load",
    ]) {
      assert.ok(arrows.flat().includes(arrow), `${arrow} among ${arrows}`);
    }
    const [[cycles, certainty]] = await sql(`
      select extract_arg(arg_set_id, 'debug.cycles'), extract_arg(arg_set_id, 'debug.certainty')
      from slice where category = 'cta' order by ts limit 1`);
    const ctas = rows.filter(({ kind }) => kind === "ctas");
    assert.ok(ctas.some((cta) => cta.end_cycle - cta.begin_cycle === cycles));
    assert.equal(certainty, "measured");
  }));

test("Chrome's JSON", () => inPerfetto(chrome, checkImport));
