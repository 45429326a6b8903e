// Edge bundlers give a compiled module, since those runtimes refuse to compile bytes.
declare module "*.wasm" {
  const module: WebAssembly.Module;
  export default module;
}
