//! Proxies and certificates from the environment.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Child;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::mock::{ping, response};
use crate::support::Sandbox;

/// Sends one ping through the proxy, with only these variables, and gives what came back.
fn ping_through(url: &str, variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("proxy --no-result-cap --url {url}"));
    for name in ["all_proxy", "http_proxy", "https_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    let mut child: Child = command.envs(variables.iter().copied()).spawn().unwrap();
    // It may have refused to start.
    let _ = writeln!(child.stdin.as_mut().unwrap(), "{}", ping(1));
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line + &String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
}

/// Answers one ping with the first line of its request.
fn answer(stream: impl Read + Write) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let body = response(1, json!({"line": head.first()?})).to_string();
    stream.read_exact(&mut ping(1).to_string().into_bytes()).ok()?;
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok()?;
    stream.get_mut().flush().ok()
}

#[track_caller]
fn assert_served(reply: &str, line: &str) {
    assert_eq!(serde_json::from_str::<Value>(reply).ok(), Some(response(1, json!({"line": line}))), "{reply}");
}

/// The address of a server that hands each connection to `serve`.
fn listen(serve: impl Fn(std::net::TcpStream) -> Option<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().flatten().map(serve).count());
    address
}

/// A new certificate for `name` as PEM, and a server's settings that present it.
fn identity(name: &str) -> (String, Arc<ServerConfig>) {
    let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[allow(deprecated)]
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    (made.cert.pem(), Arc::new(builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap()))
}

fn answer_over_tls(config: &Arc<ServerConfig>, socket: impl Read + Write) -> Option<()> {
    answer(StreamOwned::new(ServerConnection::new(config.clone()).ok()?, socket))
}

#[test]
fn a_certificate_is_trusted_only_if_the_environment_names_it() {
    let (sandbox, (pem, config)) = (Sandbox::new(), identity("127.0.0.1"));
    let url = format!("https://{}/mcp", listen(move |socket| answer_over_tls(&config, socket)));
    sandbox.write("roots/ours.pem", pem).write("other.pem", identity("127.0.0.1").0);
    let with = |name, file| ping_through(&url, &[(name, sandbox.path(file).to_str().unwrap())]);
    assert_served(&with("SSL_CERT_FILE", "roots/ours.pem"), "POST /mcp HTTP/1.1");
    assert_served(&with("SSL_CERT_DIR", "roots"), "POST /mcp HTTP/1.1");
    for refusal in [ping_through(&url, &[]), with("SSL_CERT_FILE", "other.pem")] {
        assert!(refusal.contains("invalid peer certificate"), "{refusal}");
    }
    assert!(with("SSL_CERT_FILE", "missing.pem").contains("SSL_CERT_FILE names no certificate"));
}

#[test]
fn http_proxy_gets_the_whole_url() {
    let reply = ping_through("http://mcp.test/mcp", &[("HTTP_PROXY", &listen(answer))]);
    assert_served(&reply, "POST http://mcp.test/mcp HTTP/1.1");
}

#[test]
fn https_proxy_gets_a_tunnel() {
    let (sandbox, (pem, config)) = (Sandbox::new(), identity("mcp.test"));
    let proxy = listen(move |mut socket| {
        let head: Vec<_> =
            BufReader::new(&socket).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        assert_eq!(head[0], "CONNECT mcp.test:443 HTTP/1.1");
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        answer_over_tls(&config, socket)
    });
    let roots = sandbox.write("roots.pem", pem).path("roots.pem");
    let variables = [("HTTPS_PROXY", &*proxy), ("SSL_CERT_FILE", roots.to_str().unwrap())];
    assert_served(&ping_through("https://mcp.test/mcp", &variables), "POST /mcp HTTP/1.1");
}

#[test]
fn all_proxy_may_be_socks() {
    let proxy = listen(|mut socket| {
        let steps: [(&[u8], &[u8]); 2] =
            [(b"\x05\x01\0", b"\x05\0"), (b"\x05\x01\0\x03\x08mcp.test\0\x50", b"\x05\0\0\x01\x7f\0\0\x01\0\x50")];
        for (expected, reply) in steps {
            let mut request = vec![0; expected.len()];
            socket.read_exact(&mut request).ok()?;
            assert_eq!(request, expected);
            socket.write_all(reply).ok()?;
        }
        answer(socket)
    });
    let reply = ping_through("http://mcp.test/mcp", &[("ALL_PROXY", &format!("socks5h://{proxy}"))]);
    assert_served(&reply, "POST /mcp HTTP/1.1");
}
