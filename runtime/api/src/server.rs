//! Listens, with TLS or without, until it is stopped.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum_server::Handle;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use saltern_core::Config;
use saltern_master::client::Client;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{self, Runtime};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinHandle;

use crate::call::Api;
use crate::connections::Gate;
use crate::settings::Settings;
use crate::tls::Tls;
use crate::{clients, events, routes};

/// For the TLS handshake, and then for each request's head, which bounds idleness too.
const HEAD_PATIENCE: Duration = Duration::from_secs(10);
/// How long the requests under way have to end, once the server is stopped.
const GRACE: Duration = Duration::from_secs(5);

pub struct Server {
    runtime: Runtime,
    handle: Handle<SocketAddr>,
    serving: JoinHandle<io::Result<()>>,
    is_stopping: watch::Sender<bool>,
}

impl Server {
    /// Returns once it listens. The master need not be running.
    pub fn start(config: Config) -> Result<Self> {
        let settings = Settings::read(&config)?;
        if let Some(path) = &settings.access_log {
            routes::open_log(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        // A request has two descriptors, and the usual limit is 1,024.
        let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
        let runtime = runtime::Builder::new_multi_thread()
            .thread_name("request")
            .thread_stack_size(8 << 20)
            .max_blocking_threads(settings.thread_pool)
            .enable_all()
            .build()?;
        let tls = settings.tls.as_ref().map(Tls::load).transpose()?;
        let (is_stopping, is_stopping_seen) = watch::channel(false);
        let api = Arc::new(Api {
            master: Client::new(&config),
            stream_slots: Arc::new(Semaphore::new(events::MOST_STREAMS)),
            is_stopping: is_stopping_seen,
            config,
            settings,
        });
        let service = routes::router(&api)?.into_make_service_with_connect_info::<SocketAddr>();
        let Settings { host, port, .. } = &api.settings;
        let listener = runtime
            .block_on(async { listen(host, *port) })
            .with_context(|| format!("cannot listen on {host}, port {port}"))?;
        tracing::info!("listening on {}", listener.local_addr()?);
        warn_of_clients(&api.config);

        let handle = Handle::new();
        let mut server = axum_server::Server::<SocketAddr>::from_listener(listener)
            .handle(handle.clone())
            .http1_only();
        (server.http_builder().http1())
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_PATIENCE)
            .max_buf_size(routes::MAX_HEAD_BYTES)
            .title_case_headers(true);
        let serving = match tls {
            Some(tls) => {
                let tls = RustlsAcceptor::new(RustlsConfig::from_config(Arc::new(tls)))
                    .handshake_timeout(HEAD_PATIENCE);
                runtime.spawn(server.acceptor(tls.acceptor(Gate::default())).serve(service))
            }
            None => runtime.spawn(server.acceptor(Gate::default()).serve(service)),
        };
        Ok(Self { runtime, handle, serving, is_stopping })
    }

    /// Ends the event streams, and lets other requests finish. Jobs go on without it.
    pub fn stop(self) -> Result<()> {
        self.is_stopping.send_replace(true);
        self.handle.graceful_shutdown(Some(GRACE));
        let served = self.runtime.block_on(self.serving);
        self.runtime.shutdown_background();
        Ok(served??)
    }
}

fn listen(host: &str, port: u16) -> io::Result<TcpListener> {
    // `localhost` may be ::1 first, which is not where clients of 127.0.0.1 look.
    let address = (host, port).to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    let address = address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(1024)
}

fn warn_of_clients(config: &Config) {
    if config.list("netapi_enable_clients").is_empty() {
        tracing::warn!("netapi_enable_clients is empty, so no command can be run");
    } else if let Err(error) = check_clients(config) {
        tracing::warn!("{error}");
    }
}

/// Fails if the config enables a client that there is not. The server runs without it.
pub fn check_clients(config: &Config) -> Result<()> {
    let enabled = config.list("netapi_enable_clients").iter();
    let lacking = enabled.filter(|name| !clients::NAMES.iter().any(|known| *name == *known));
    let names = Vec::from_iter(lacking.map(|name| format!("'{name}'"))).join(", ");
    ensure!(names.is_empty(), "netapi_enable_clients names {names}, which is not supported");
    Ok(())
}
