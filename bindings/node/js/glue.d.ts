// What the build generates from src/*.rs.
import type { System } from "./system.js";

export interface Exchange {
  missingFiles(): string[];
  step(reply?: string): string;
  free(): void;
}

export interface Guard {
  begin(method: string, params: string, caller: string): Exchange;
  free(): void;
}

export interface RunningCall {
  cap(result: string): string[];
  free(): void;
}

export interface Budget {
  reset(): void;
  begin(): RunningCall;
  retrieveTool(): string;
  retrieve(args: string): string;
}

export interface Exports {
  setSystem(system: System): void;
  run(job: string, input: string, options: string): [json: string, ...warnings: string[]];
  isGuarded(method: string): boolean;
  Budget: new (options: string) => Budget;
  Guard: new (options: string) => Guard;
}

export function instantiate(module: WebAssembly.Module): Exports;
