// onnxruntime-web's interface, for a model that onnxcc has compiled.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

const MODULE_VERSION = 1, MOST_PAGES = 65535;
const TENSOR = 1, SEQUENCE = 2, OPTIONAL = 3, MAP = 4, STRING = 8, VALUE_BYTES = 56;

// By ONNX's numbers: the name, the array, and the bits unless they are the array's.
const TYPES = [
  [], ["float32", Float32Array], ["uint8", Uint8Array], ["int8", Int8Array],
  ["uint16", Uint16Array], ["int16", Int16Array], ["int32", Int32Array],
  ["int64", BigInt64Array], ["string", Array], ["bool", Uint8Array],
  ["float16", globalThis.Float16Array ?? Uint16Array], ["float64", Float64Array],
  ["uint32", Uint32Array], ["uint64", BigUint64Array], ["complex64", Float32Array, 64],
  ["complex128", Float64Array, 128], ["bfloat16", Uint16Array],
  ...("float8e4m3fn 8,float8e4m3fnuz 8,float8e5m2 8,float8e5m2fnuz 8,uint4 4,int4 4," +
    "float4e2m1 4,float8e8m0 8,uint2 2,int2 2,float6e2m3 6,float6e3m2 6")
    .split(",").map((text) => [text.split(" ")[0], Uint8Array, +text.at(-1)]),
];
const CODES = new Map(TYPES.map(([name], code) => [name, code]).slice(1));

const isNode = !!globalThis.process?.versions?.node && globalThis.process.type !== "renderer";
const builtin = (name) => import(/* webpackIgnore: true */ /* @vite-ignore */ `node:${name}`);
const encoder = new TextEncoder(), decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const quote = JSON.stringify;

export const env = { wasm: {}, webgl: {}, webgpu: {}, versions: {} };

function countItems(code, size) {
  const [, array, bits] = TYPES[code];
  return bits ? Math.ceil(size * bits / 8 / array.BYTES_PER_ELEMENT) : size;
}

function toData(code, data) {
  const [name, array] = TYPES[code], given = data?.[Symbol.toStringTag];
  if (Array.isArray(data)) {
    if (code === STRING) return data;
    if (array.name.startsWith("Big")) return array.from(data, BigInt);
    if (!/float|^u?int[24]$/.test(name) || array.name.startsWith("Float")) return array.from(data);
  } else if (given === array.name) {
    return data;
  } else if (name === "uint8" && given === "Uint8ClampedArray" ||
             name === "int4" && given === "Int8Array" ||
             name === "float16" && given === "Uint16Array") {
    return new array(data.buffer, data.byteOffset, data.length);
  }
  throw new TypeError(`the data of a ${name} tensor must be a ${array.name}`);
}

export class Tensor {
  location = "cpu";

  constructor(type, data, dims) {
    if (typeof type !== "string") {
      [data, dims] = [type, data];
      const kind = data?.[Symbol.toStringTag]?.replace("Clamped", "");
      type = Array.isArray(data) ? { string: "string", boolean: "bool" }[typeof data[0]]
        : TYPES.find(([, array]) => kind && array?.name === kind)?.[0];
    }
    const code = CODES.get(type);
    if (!code) throw new TypeError(`a tensor cannot have the type ${quote(type)}`);
    this.type = type;
    this.data = toData(code, data);
    this.dims = dims ?? [this.data.length];
    if (!Array.isArray(this.dims) || !this.dims.every((n) => Number.isSafeInteger(n) && n >= 0))
      throw new TypeError("a tensor's dims must be an array of counts");
    this.size = this.dims.reduce((a, b) => a * b, 1);
    if (countItems(code, this.size) !== this.data.length)
      throw new Error(`dims [${this.dims}] do not fit data of length ${this.data.length}`);
  }

  reshape(dims) { return new Tensor(this.type, this.data, dims); }
  async getData() { return this.data; }
  dispose() {}
}

// As C's "%.8g", which rounds a tie to even.
function printReal(number) {
  const exact = Math.abs(number).toExponential(100).split("e");
  const isDown = /^.{8}[02468]50*$/.test(exact[0]);
  const [digits, power] = isDown ? [exact[0].slice(0, 9), exact[1]]
    : Math.abs(number).toExponential(7).split("e");
  return (number < 0 || Object.is(number, -0) ? "-" : "") + (power < -4 || power >= 8
    ? `${+digits}e${power[0]}${power.slice(1).padStart(2, "0")}` : +`${digits}e${power}`);
}

function parseReal(text) {
  const [, sign, rest] = /^([+-]?)(.*)$/s.exec(text.toLowerCase());
  const hex = /^0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?$/.exec(rest);
  const size = hex ? parseInt(hex[1] + hex[2], 16) * 2 ** ((hex[3] ?? 0) - 4 * hex[2].length)
    : /^inf(inity)?$/.test(rest) ? Infinity : /^nan(\(\w*\))?$/.test(rest) ? NaN
    : /^(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(rest) ? +rest : null;
  return size !== null && sign === "-" ? -size : size;
}

// A worker gets this as text.
const WORKER = `const serve = ({ module, memory, start, argument, stack }) => {
  const own = { now: () => performance.now(), remainder: (x, y) => x % y };
  const host = new Proxy(own, { get: (_, name) => own[name] ?? own.now });
  const { exports } = new WebAssembly.Instance(module, { env: { memory }, Math, host });
  exports.__stack_pointer.value = stack;
  exports.serve(start, argument);
};`;

// A worker that fails to start only leaves its work to the others.
async function prepareWorkers() {
  if (isNode) {
    const { Worker } = await builtin("worker_threads");
    const code = `${WORKER} serve(require("worker_threads").workerData)`;
    return (workerData) => {
      const worker = new Worker(code, { eval: true, execArgv: [], workerData });
      worker.on("error", () => {}).unref();
      return worker;
    };
  }
  const code = new Blob([`${WORKER} onmessage = (event) => serve(event.data)`],
    { type: "text/javascript" });
  return (message) => {
    const worker = new Worker(URL.createObjectURL(code));
    worker.postMessage(message);
    return worker;
  };
}

async function countThreads(options) {
  if (!isNode && !(globalThis.crossOriginIsolated && globalThis.Worker)) return 1;
  const cpus = globalThis.navigator?.hardwareConcurrency ??
    (isNode ? (await builtin("os")).cpus().length : 1);
  // Two of them are likely to share a core.
  return options.intraOpNumThreads || env.wasm.numThreads ||
    Math.max(1, Math.min(cpus, 2), Math.min(cpus >> 1, 8));
}

async function read(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (typeof source === "object" && source?.byteLength !== undefined) return new Uint8Array(source);
  if (typeof source !== "string" && !(source instanceof URL))
    throw new TypeError("expected a path, a URL or bytes");
  if (!isNode || /^(https?|data|blob):/.test(source)) {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`cannot load ${source}: status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  }
  // readFile stops at 2 GiB.
  const file = await (await builtin("fs/promises")).open(/^file:/.test(source) ? new URL(source) : source);
  try {
    const bytes = new Uint8Array((await file.stat()).size);
    for (let at = 0, last = 1; last && at < bytes.length; at += last)
      last = (await file.read(bytes, at, Math.min(bytes.length - at, 1 << 30))).bytesRead;
    return bytes;
  } finally {
    await file.close();
  }
}

// The custom sections by their names, and as "code" all that precedes the weights.
function findSections(bytes) {
  if (decoder.decode(bytes.slice(0, 4)) !== "\0asm")
    throw new Error("expected a WebAssembly module; compile the model with onnx-translate --target wasm32");
  const sections = new Map([["code", bytes]]);
  for (let at = 8; at < bytes.length;) {
    const start = at++;
    let size = 0;
    for (let unit = 1, more = true; more; unit *= 128, more = bytes[at++] > 127)
      size += (bytes[at] & 127) * unit;
    if (!(at + size <= bytes.length)) throw new Error("the module is cut short");
    const name = bytes[start] ? "" : decoder.decode(bytes.slice(at + 1, at + 1 + bytes[at]));
    if (/^onnxcc/.test(name)) sections.set(name, bytes.subarray(at + 1 + bytes[at], at += size));
    else at += size;
    if (name === "onnxcc.weights") sections.set("code", bytes.subarray(0, start));
  }
  return sections;
}

// The structs of the C API, in the module's memory.
class Heap {
  borrowed = [];

  constructor(initial) {
    // A device may not have so much address space to reserve.
    for (let maximum = MOST_PAGES; !this.memory; maximum >>= 1) {
      try {
        this.memory = new WebAssembly.Memory({ initial, maximum, shared: true });
      } catch (error) {
        if (maximum < 2 * initial) throw error;
      }
    }
    this.refresh();
  }

  refresh() {
    if (this.memory.buffer === this.bytes?.buffer) return;
    this.bytes = new Uint8Array(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
  }

  word(at) { return this.view.getUint32(at, true); }
  number(at) { return this.view.getInt32(at + 4, true) * 2 ** 32 + this.word(at); }
  setWord(at, value) { this.view.setUint32(at, value, true); }
  setNumber(at, value) { this.setWord(at, value); this.setWord(at + 4, value / 2 ** 32); }

  list(count, at, step, readOne) {
    const items = [];
    for (let i = 0; i < count; ++i) items.push(readOne.call(this, at + i * step));
    return items;
  }

  text(at, end = this.bytes.indexOf(0, at)) { return decoder.decode(this.bytes.slice(at, end)); }

  allocate(size) {
    const at = size < 2 ** 32 && this.exports.allocate(size) >>> 0;
    if (!at) throw new Error(`cannot allocate ${size} bytes in the 32-bit memory of WebAssembly`);
    this.borrowed.push(at);
    this.refresh();
    return at;
  }

  copy(array) {
    const at = this.allocate(array.byteLength);
    this.bytes.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), at);
    return at;
  }

  check(message) {
    this.refresh();
    if (message) throw new Error(this.text(message >>> 0));
  }

  readInfo(at) {
    const rank = this.word(at + 12) | 0, element = this.word(at + 28);
    const names = this.list(rank, this.word(at + 24), 4, (name) => this.text(this.word(name)));
    return {
      name: this.text(this.word(at + 16)), kind: this.word(at + 4), type: TYPES[this.word(at + 8)][0],
      shape: this.list(rank, this.word(at + 20), 8, this.number).map((n, axis) => n < 0 ? names[axis] || -1 : n),
      element: element && this.readInfo(element),
    };
  }

  readValue(at) {
    const kind = this.word(at), code = this.word(at + 4), data = this.word(at + 20);
    if (kind !== TENSOR) {
      const items = this.list(kind === MAP ? 2 : this.number(at + 24), data, VALUE_BYTES, this.readValue);
      if (kind === MAP) return new Map(Array.from(items[0].data, (key, i) => [key, items[1].data[i]]));
      return kind === SEQUENCE ? items : items[0] ?? null;
    }
    const dims = this.list(this.number(at + 8), this.word(at + 16), 8, this.number);
    const count = countItems(code, dims.reduce((a, b) => a * b, 1)), [type, array] = TYPES[code];
    return new Tensor(type, code === STRING
      ? this.list(count, data, 8, (item) => this.text(this.word(item), this.word(item) + this.word(item + 4)))
      : new array(this.bytes.slice(data, data + count * array.BYTES_PER_ELEMENT).buffer), dims);
  }

  writeValues(values, getInfo) {
    const first = this.allocate(values.length * VALUE_BYTES);
    this.bytes.fill(0, first, first + values.length * VALUE_BYTES);
    values.forEach((value, i) => {
      const at = first + i * VALUE_BYTES, info = getInfo(i);
      this.setWord(at, info.kind);
      try {
        if (info.kind === TENSOR) this.writeTensor(at, value);
        else this.writeList(at, value, info);
      } catch (error) {
        throw info.name ? new error.constructor(`input ${quote(info.name)}: ${error.message}`) : error;
      }
    });
    return first;
  }

  writeList(at, value, { kind, type, element }) {
    if (kind !== OPTIONAL && !(kind === MAP ? value instanceof Map : Array.isArray(value)))
      throw new TypeError(`expected ${kind === MAP ? "a Map" : "an array"}`);
    const items = kind === SEQUENCE ? value : kind === OPTIONAL ? [value].filter((item) => item != null)
      : [new Tensor(type, [...value.keys()]), new Tensor(element.type, [...value.values()])];
    this.setNumber(at + 24, kind === MAP ? value.size : items.length);
    this.setWord(at + 20, this.writeValues(items, () => element));
  }

  writeTensor(at, value) {
    if (typeof value?.type !== "string") throw new TypeError("expected a Tensor");
    const { type, data, dims } = new Tensor(value.type, value.data, value.dims);
    const shape = this.allocate(8 * dims.length);
    dims.forEach((extent, axis) => this.setNumber(shape + 8 * axis, extent));
    this.setWord(at + 4, CODES.get(type));
    this.setNumber(at + 8, dims.length);
    this.setWord(at + 16, shape);
    this.setWord(at + 20, type === "string" ? this.copyStrings(data) : this.copy(data));
  }

  copyStrings(strings) {
    const texts = Array.from(strings, (text) => {
      if (typeof text !== "string") throw new TypeError("an element is not a string");
      return encoder.encode(text);
    });
    const table = this.allocate(texts.reduce((sum, text) => sum + 8 + text.length, 0));
    let next = table + 8 * texts.length;
    texts.forEach((text, i) => {
      this.setWord(table + 8 * i, next);
      this.setWord(table + 8 * i + 4, text.length);
      this.bytes.set(text, next);
      next += text.length;
    });
    return table;
  }
}

const endWorkers = (workers) => workers.splice(0).forEach((worker) => worker.terminate());
const forgotten = new FinalizationRegistry(endWorkers);

function makeHost(heap, module, workers, startWorker) {
  return {
    now: () => performance.now(),
    remainder: (x, y) => x % y,
    startThread(start, argument, stack) {
      try {
        workers.push(startWorker({ module, memory: heap.memory, start, argument, stack }));
      } catch {
        // The page forbids them.
      }
    },
    parseReal(text, length, result) {
      heap.refresh();
      const number = parseReal(heap.text(text >>> 0, (text >>> 0) + length));
      heap.view.setFloat64(result >>> 0, number, true);
      return number !== null;
    },
    printReal(text, number) { heap.bytes.set(encoder.encode(`${printReal(number)}\0`), text >>> 0); },
    changeLetter(code, toUpper) {
      const letter = String.fromCodePoint(code);
      const [first, second] = toUpper ? letter.toUpperCase() : letter.toLowerCase();
      return second && toUpper ? code : first.codePointAt(0);
    },
  };
}

export class InferenceSession {
  #heap; #workers = []; #inputs; #outputs;

  static async create(source = new URL(encodeURIComponent(OWN_MODULE), import.meta.url), ...rest) {
    if (typeof rest[0] === "number")
      source = new Uint8Array(source, rest.shift(), typeof rest[0] === "number" ? rest.shift() : undefined);
    const place = typeof source === "string" || source instanceof URL
      ? `${source}`.replace(/\.onnx(?=$|[?#])/, ".wasm") : null;
    const session = new InferenceSession();
    await session.#open(findSections(await read(place ?? source)), place, rest[0] ?? {});
    return session;
  }

  async #open(sections, place, options) {
    const [version, pages] = new Uint32Array(Uint8Array.from(sections.get("onnxcc.layout") ?? []).buffer);
    if (version !== MODULE_VERSION)
      throw new Error("the module is not from the release of onnxcc that wrote this script");
    const module = await WebAssembly.compile(Uint8Array.from(sections.get("code"))).catch((cause) => {
      throw new Error("this engine refuses the module, as it does one for --cpu relaxed-simd " +
        `if it lacks that: ${cause.message}`, { cause });
    });
    const threads = await countThreads(options), heap = new Heap(pages);
    const host = makeHost(heap, module, this.#workers, threads > 1 && await prepareWorkers());
    heap.exports = (await WebAssembly.instantiate(module, { env: { memory: heap.memory }, Math, host })).exports;

    const library = heap.exports.library();
    const list = (at, step, readOne) => heap.list(heap.word(library + at), heap.word(library + at + 4), step, readOne);
    [this.#inputs, this.#outputs] = [32, 40].map((at) => list(at, 4, (info) => heap.readInfo(heap.word(info))));
    this.metadata = new Map(list(48, 8, (at) => [heap.text(heap.word(at)), heap.text(heap.word(at + 4))]));
    let weights = sections.get("onnxcc.weights");
    if (!weights) {
      const name = this.metadata.get("weights file");
      if (!name) throw new Error("the module is cut short");
      const isPath = place && isNode && !/^(https?|file):/.test(place);
      weights = await read(options.weights ?? (isPath ? place.replace(/[^/\\]*$/, () => name)
        : new URL(encodeURIComponent(name), new URL(place ?? import.meta.url, globalThis.location?.href))));
    }
    heap.check(heap.exports.open(library, heap.copy(weights), weights.length, threads, Math.random() * 2 ** 32));
    heap.borrowed = [];
    this.#heap = heap;
    forgotten.register(this, this.#workers);

    const describe = ({ name, kind, type, shape }) =>
      kind === TENSOR ? { name, isTensor: true, type, shape } : { name, isTensor: false };
    [this.inputMetadata, this.outputMetadata] = [this.#inputs, this.#outputs].map((all) => all.map(describe));
    [this.inputNames, this.outputNames] = [this.#inputs, this.#outputs].map((all) => all.map(({ name }) => name));
  }

  async run(feeds, fetches, options) {
    const heap = this.#heap, inputs = this.#inputs, names = this.#outputs.map(({ name }) => name);
    if (!heap) throw new Error("the session was released");
    if (typeof feeds !== "object" || !feeds || Array.isArray(feeds) || feeds instanceof Tensor)
      throw new TypeError("feeds must be an object that has a value for each input's name");
    let wanted = Array.isArray(fetches) ? fetches : Object.keys(fetches ?? {}).filter((name) => names.includes(name));
    if (!wanted.length) [wanted, options, fetches] = [names, options ?? fetches, null];
    if (options?.terminate) throw new Error("the call was not made, as its options say to terminate");
    for (const name of wanted)
      if (!names.includes(name)) throw new Error(`no output is named ${quote(name)}; the outputs are ${quote(names)}`);
    const values = inputs.map(({ name, kind }) => {
      const value = name in Object.prototype && !Object.hasOwn(feeds, name) ? undefined : feeds[name];
      if (value === undefined && kind !== OPTIONAL) throw new Error(`input ${quote(name)} is missing`);
      return value;
    });
    for (const name of Object.keys(feeds))
      if (!inputs.some((input) => input.name === name))
        throw new Error(`no input is named ${quote(name)}; the inputs are ${quote(this.inputNames)}`);
    try {
      heap.check(heap.exports.run(heap.writeValues(values, (i) => inputs[i]), values.length,
        heap.copy(Uint8Array.from(names, (name) => wanted.includes(name)))));
    } finally {
      while (heap.borrowed.length) heap.exports.free(heap.borrowed.pop());
    }
    return Object.fromEntries(wanted.map((name) => {
      const result = heap.readValue(heap.exports.output(names.indexOf(name)) >>> 0), given = fetches?.[name];
      if (!given?.dims) return [name, result];
      if (given.type !== result.type || `${given.dims}` !== `${result.dims}`)
        throw new Error(`output ${quote(name)} is ${result.type}[${result.dims}], but is bound to ${given.type}[${given.dims}]`);
      result.data.forEach((element, i) => given.data[i] = element);
      return [name, given];
    }));
  }

  async release() {
    endWorkers(this.#workers);
    this.#heap = null;
  }
}

export default { InferenceSession, Tensor, env };
