// Also runs in workerd, so it imports nothing of Node's.

export const LOG = Array.from({ length: 3000 }, (_, n) => `${n === 1700 ? "FAIL" : "PASS"} case ${n} é\n`).join("");
export const ROWS = Array.from({ length: 800 }, (_, id) => ({ id, title: `row ${id}` }));

export const nested = (levels, wrap, leaf) => Array.from({ length: levels }).reduce((inner) => wrap(inner), leaf);
export const deepSchema = (levels) =>
  nested(levels, (a) => ({ type: "object", properties: { a }, required: ["a"] }), { type: "integer" });
export const deepValue = (levels, leaf) => nested(levels, (a) => ({ a }), leaf);

export const referenceIn = (value) => /offload:\/\/[0-9a-f]+/.exec(JSON.stringify(value))?.[0];
