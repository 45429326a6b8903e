# Two isolates of one worker, without Node compatibility, and a KV namespace that the test serves.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "one", worker = .worker), (name = "two", worker = .worker), (name = "kv", external = (http = ()))],
  sockets = [
    (name = "one", address = "127.0.0.1:0", http = (), service = "one"),
    (name = "two", address = "127.0.0.1:0", http = (), service = "two"),
  ],
);

const worker :Workerd.Worker = (
  modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "schemacap.wasm", wasm = embed "schemacap.wasm")],
  compatibilityDate = "2025-06-01",
  bindings = [(name = "KV", kvNamespace = "kv")],
);
