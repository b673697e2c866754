// usage: node run.mjs MODULE INPUTS OUTPUTS THREADS [SECONDS]
//
// ../targets.py describes the files. Given SECONDS, it calls the model for so long
// once it is warm, and prints the median time in milliseconds.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const TYPES = (
  "- float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 " +
  "uint64 complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 " +
  "float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2 float6e2m3 float6e3m2"
).split(" ");
const TENSOR = 1, SEQUENCE = 2, OPTIONAL = 3, MAP = 4;

const [module, inputs, outputs, threads, seconds] = process.argv.slice(2);
const { InferenceSession, Tensor } = await import(pathToFileURL(module.replace(/wasm$/, "mjs")));

const stream = readFileSync(inputs);
let position = 0;
const takeNumber = () => Number(stream.readBigInt64LE((position += 8) - 8));
const repeat = (count, take) => Array.from({ length: count }, take);

function takeBytes() {
  const size = takeNumber(), start = position;
  position += Math.ceil(size / 8) * 8;
  return new Uint8Array(stream.subarray(start, start + size));
}

// A tensor takes only the right kind of array.
function makeTensor(type, buffer, dims) {
  for (const array of [Uint8Array, Int8Array, Uint16Array, Int16Array, Uint32Array, Int32Array,
    Float32Array, Float64Array, BigInt64Array, BigUint64Array]) {
    try {
      return new Tensor(type, new array(buffer), dims);
    } catch {
      continue;
    }
  }
  throw new Error(`no array suits ${type}[${dims}]`);
}

function takeValue() {
  const [kind, code, length] = repeat(3, takeNumber);
  if (kind !== TENSOR) {
    const items = repeat(length, takeValue);
    if (kind === MAP) return new Map(Array.from(items[0].data, (key, i) => [key, items[1].data[i]]));
    return kind === SEQUENCE ? items : items[0] ?? null;
  }
  const dims = repeat(length, takeNumber);
  if (TYPES[code] !== "string") return makeTensor(TYPES[code], takeBytes().buffer, dims);
  const count = dims.reduce((a, b) => a * b, 1);
  return new Tensor("string", repeat(count, () => Buffer.from(takeBytes()).toString()), dims);
}

const pack = (...numbers) => Buffer.from(BigInt64Array.from(numbers, BigInt).buffer);
const packBytes = (bytes) => [pack(bytes.length), bytes, Buffer.alloc(-bytes.length & 7)];

function encode(value) {
  if (value === null) return [pack(OPTIONAL, 0, 0)];
  if (Array.isArray(value)) return [pack(SEQUENCE, value.length, value.length), ...value.flatMap(encode)];
  if (value instanceof Map) {
    const keys = [...value.keys()];
    const columns = [new Tensor(typeof keys[0] === "string" ? "string" : "int64", keys),
      new Tensor("float32", [...value.values()])];
    return [pack(MAP, value.size, 2), ...columns.flatMap(encode)];
  }
  const parts = value.type === "string" ? value.data : [value.data.buffer];
  return [pack(TENSOR, TYPES.indexOf(value.type), value.dims.length, ...value.dims),
    ...parts.flatMap((part) => packBytes(Buffer.from(part)))];
}

async function time(call) {
  const times = [];
  for (const end = performance.now() + 1000 * seconds; performance.now() < end || times.length < 3;) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

try {
  const session = await InferenceSession.create(module, { intraOpNumThreads: +threads });
  const feeds = Object.fromEntries(session.inputNames.map((name) => [name, takeValue()]));
  let results = await session.run(feeds);
  if (seconds) {
    const call = async () => results = await session.run(feeds);
    await time(call);
    console.log(await time(call));
  }
  writeFileSync(outputs, Buffer.concat(session.outputNames.flatMap((name) => encode(results[name]))));
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exit(error instanceof WebAssembly.RuntimeError ? 2 : 1);
}
