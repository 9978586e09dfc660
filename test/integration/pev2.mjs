// Usage: node pev2.mjs FOLDER <PLANS
//
// Reads a JSON list of EXPLAIN's outputs, and prints what pev2 makes of each.  FOLDER
// has pev2's package, and Vue in node_modules.

import { readFileSync, writeFileSync } from "node:fs";

// The package exports only a component, and keeps its parser in a private store.
const [folder] = process.argv.slice(2);
const source = readFileSync(`${folder}/package/dist/pev2.es.js`, "utf8");
const [, name] = source.match(/(\w+)\.parse\(\w+\.planSource/);
writeFileSync(`${folder}/store.mjs`, `${source}\nexport { ${name} as store };`);
const { store } = await import(`${folder}/store.mjs`);

const plans = JSON.parse(readFileSync(0, "utf8")).map((text) => {
  store.parse(text, "");
  return { main: store.plan.content.Plan, ctes: store.plan.ctes };
});
console.log(JSON.stringify(plans));
