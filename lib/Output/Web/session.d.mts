interface DataOf {
  float32: Float32Array;
  float64: Float64Array;
  /** A `Float16Array` where the engine has it. */
  float16: Uint16Array;
  bfloat16: Uint16Array;
  complex64: Float32Array;
  complex128: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
}

/** Elements of these are bytes, or are packed into bytes, lowest bits first. */
type NarrowType =
  | `${"" | "u"}int${2 | 4}`
  | `float${"4e2m1" | "6e2m3" | "6e3m2" | "8e4m3fn" | "8e4m3fnuz"}`
  | `float8${"e5m2" | "e5m2fnuz" | "e8m0"}`;

export declare namespace Tensor {
  type Type = keyof DataOf | NarrowType;
  type DataType<T extends Type = Type> = T extends keyof DataOf ? DataOf[T] : Uint8Array;
}

export declare class Tensor<T extends Tensor.Type = Tensor.Type> {
  constructor(
    type: T,
    data: Tensor.DataType<T> | readonly (number | bigint | boolean | string)[],
    dims?: readonly number[],
  );
  constructor(data: Tensor.DataType<T> | readonly boolean[], dims?: readonly number[]);
  readonly type: T;
  readonly data: Tensor.DataType<T>;
  readonly dims: readonly number[];
  readonly size: number;
  readonly location: "cpu";
  reshape(dims: readonly number[]): Tensor<T>;
  getData(): Promise<Tensor.DataType<T>>;
  dispose(): void;
}

/** A tensor, a sequence, a map, or an optional without a value. */
export type OnnxValue = Tensor | OnnxValue[] | Map<string | bigint, unknown> | null;

export declare namespace InferenceSession {
  type Source = string | URL | ArrayBufferLike | Uint8Array;
  interface SessionOptions {
    /** The most threads of a call. */
    intraOpNumThreads?: number;
    /** The weights file, if the module has one and it is not beside it. */
    weights?: Source;
    /** The others have no effect. */
    [other: string]: unknown;
  }
  interface RunOptions {
    terminate?: boolean;
    [other: string]: unknown;
  }
  type FeedsType = { readonly [name: string]: OnnxValue };
  /** The outputs to compute, each perhaps with the tensor to fill. */
  type FetchesType = readonly string[] | { readonly [name: string]: Tensor | null };
  type ValueMetadata =
    | { name: string; isTensor: true; type: Tensor.Type; shape: readonly (number | string)[] }
    | { name: string; isTensor: false };
}

export declare class InferenceSession {
  private constructor();
  /** By default, of the module beside this script. `.onnx` stands for `.wasm`. */
  static create(
    source?: InferenceSession.Source,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;

  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  /** What `onnx-run --info` lists as properties. */
  readonly metadata: ReadonlyMap<string, string>;

  run<Output extends OnnxValue = Tensor>(
    feeds: InferenceSession.FeedsType,
    fetches?: InferenceSession.FetchesType | InferenceSession.RunOptions,
    options?: InferenceSession.RunOptions,
  ): Promise<{ [name: string]: Output }>;
  release(): Promise<void>;
}

export declare const env: {
  wasm: { numThreads?: number; [other: string]: unknown };
  [other: string]: unknown;
};

declare const all: {
  InferenceSession: typeof InferenceSession;
  Tensor: typeof Tensor;
  env: typeof env;
};
export default all;
