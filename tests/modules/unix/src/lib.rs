//! Calls WASI as the runtime of a language does.

wit_bindgen::generate!({ path: "wit", world: "unix", generate_all });

use salt::prelude::*;
use wasi::cli::{environment, stderr, stdin, stdout};
use wasi::clocks::{monotonic_clock, wall_clock};
use wasi::io::streams::StreamError;
use wasi::random::random::get_random_bytes;
use wasi::sockets::{instance_network::instance_network, ip_name_lookup, network::ErrorCode};

salt::execution_module!(look, print, sleep, exit, crash, hoard, fetch);

#[salt::function]
fn look() -> Map {
    let lookup = ip_name_lookup::resolve_addresses(&instance_network(), "localhost");
    map! {
        "variables" => environment::get_environment().len(),
        "arguments" => environment::get_arguments().len(),
        "folders" => wasi::filesystem::preopens::get_directories().len(),
        "input has ended" => matches!(stdin::get_stdin().blocking_read(1), Err(StreamError::Closed)),
        "lookup is denied" => matches!(lookup, Err(ErrorCode::AccessDenied)),
        "clock is right" => (salt::system::now() - wall_clock::now().seconds as f64).abs() < 600.0,
        "randomness varies" => get_random_bytes(16) != get_random_bytes(16),
    }
}

/// Writes `text` a byte at a time, and then `lines` lines of a kilobyte.
#[salt::function]
fn print(text: String, lines: Option<u32>, is_error: bool) -> Result<bool> {
    let stream = if is_error { stderr::get_stderr() } else { stdout::get_stdout() };
    text.bytes().try_for_each(|byte| stream.write(&[byte]))?;
    (0..lines.unwrap_or(0))
        .try_for_each(|_| stream.write(format!("{:x<1023}\n", "").as_bytes()))?;
    Ok(true)
}

/// Waits for the sooner of a day and `seconds`.
#[salt::function]
fn sleep(seconds: f64) -> Map {
    let (started, wait) = (monotonic_clock::now(), (seconds * 1e9) as u64);
    let [day, timer] = [86_400_000_000_000, wait].map(monotonic_clock::subscribe_duration);
    let ready = wasi::io::poll::poll(&[&day, &timer]);
    timer.block();
    map! { "ready" => ready, "slept" => monotonic_clock::now() - started >= wait }
}

#[salt::function]
fn exit() {
    wasi::cli::exit::exit(Ok(()));
}

#[salt::function]
fn crash(lines: u32) -> Result<bool> {
    print("the start\n".into(), Some(lines), true)?;
    print("the end".into(), None, true)?;
    std::process::abort()
}

#[salt::function]
fn hoard() {
    loop {
        std::mem::forget(stdout::get_stdout());
    }
}

#[salt::function]
fn fetch() {
    wasi::http::types::Fields::new();
}
