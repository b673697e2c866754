import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import ort, { InferenceSession, Tensor } from "./spin.mjs";

const makeFeeds = (rows) => ({
  x: new Tensor("float32", new Float32Array(64 * rows).fill(1), [rows, 64]),
  steps: new Tensor("int64", [3], []),
});

// Every kind of source.
const bytes = readFileSync("spin.wasm"), padded = new Uint8Array([9, ...bytes]);
for (const source of [[], ["spin.wasm"], ["./spin.onnx", {}], [pathToFileURL("spin.wasm")],
  [bytes], [new Uint8Array(bytes).buffer], [padded.buffer, 1, bytes.length], ["apart.wasm"],
  [readFileSync("apart.wasm"), { weights: "apart.weights" }]]) {
  const session = await ort.InferenceSession.create(...source);
  assert.deepEqual([...(await session.run(makeFeeds(2))).sums.data], [128, 128]);
  await session.release();
  await assert.rejects(session.run(makeFeeds(2)), /released/);
}
await assert.rejects(InferenceSession.create(Buffer.from("\x08\x07")), /--target wasm32/);
await assert.rejects(InferenceSession.create(bytes.subarray(0, -9)), /cut short/);
writeFileSync("apart.weights", "something else");
await assert.rejects(InferenceSession.create("apart.wasm"), /"apart.weights" is not a weights file/);
renameSync("apart.weights", "moved");
await assert.rejects(InferenceSession.create("apart.wasm"), /apart.weights/);

const session = await InferenceSession.create("spin.wasm", { intraOpNumThreads: 3 });
assert.deepEqual([session.inputNames, session.outputNames], [["x", "steps"], ["y", "square", "sums"]]);
assert.deepEqual(session.inputMetadata[0], { name: "x", isTensor: true, type: "float32", shape: ["n", 64] });

// Results are the caller's, while memory grows and workers come.
const results = [];
for (let rows = 0; rows < 1500; rows += 100) {
  results.push(await session.run(makeFeeds(rows)));
  await new Promise((resolve) => setTimeout(resolve, 20));
}
for (const [i, { y, square }] of results.entries()) {
  assert.deepEqual([y.dims, square.size, square.type], [[100 * i, 64], 10000 * i * i, "float32"]);
  assert(y.data.every((element) => element === -1) && square.data.every((element) => element === 64));
}

const memory = new Tensor(new Float32Array(2));
assert.deepEqual(Object.keys(await session.run(makeFeeds(2), ["sums"])), ["sums"]);
assert.equal((await session.run(makeFeeds(2), { sums: memory, y: null })).sums, memory);
assert.deepEqual([...memory.data], [128, 128]);
assert.equal(Object.keys(await session.run(makeFeeds(2), { tag: "options" })).length, 3);

const { x, steps } = makeFeeds(2);
for (const [call, message] of [
  [[{ x }], /input "steps" is missing/],
  [[{ x, steps, z: x }], /no input is named "z"/],
  [[{ x, steps }, ["z"]], /no output is named "z"/],
  [[{ x: x.data, steps }], /input "x": expected a Tensor/],
  [[{ x: steps, steps }], /input "x" has element type int64, expected float/],
  [[{ x: x.reshape([4, 32]), steps }], /input "x" has shape \[4, 32\], expected \[n, 64\]/],
  [[{ x: { ...x, dims: [3, 64] }, steps }], /input "x": dims \[3,64\] do not fit/],
  // Its size is a multiple of 2^32.
  [[makeFeeds(65536)], /cannot allocate|too large/],
]) await assert.rejects(session.run(...call), message);
assert.deepEqual([...(await session.run({ x, steps })).sums.data], [128, 128]);
assert.throws(() => new Tensor("float32", new Int32Array(1)), /must be a Float32Array/);

// A model's names stay text.
const { InferenceSession: Odd } = await import(`./${encodeURIComponent('a "b`${c}.mjs')}`);
const odd = await Odd.create();
assert.deepEqual([odd.inputNames, odd.outputNames], [["__proto__"], ["*/\u2028exit(1)"]]);
const [negated] = Object.values(await odd.run({ ["__proto__"]: new Tensor("float32", [2]) }));
assert.equal(negated.data[0], -2);
console.log("done");
