/** The files that a runtime lends to the store. Hashing, expiry and sweeping are done in Rust. */
export interface System {
  /** The store's default size, where the command's is too much. */
  readonly maxBytes?: number;
  /** The store's folder, given the option `store`. */
  folder(named: string | undefined): string;
  /** Nothing unless there is a plain file. */
  info(path: string): { size: number; mtimeMs: number } | undefined;
  read(path: string): Uint8Array;
  /** `bytes` is a view of WebAssembly's memory, valid during the call. The file is needed for `seconds`. */
  write(path: string, bytes: Uint8Array, seconds: number): void;
  /** Adds to the end of a log, which is made if it is not there. */
  append(path: string, text: string): void;
  /** The files and folders directly inside. */
  names(folder: string): string[];
  remove(path: string): void;
}
