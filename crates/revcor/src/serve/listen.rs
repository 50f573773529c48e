//! Accepts connections, and lets none of them hold the server up.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::{Error, Result};

const MOST_CONNECTIONS: usize = 2000;
const MOST_HEADER_BYTES: usize = 32 << 10;
/// For a request's headers, and so also for a connection that is idle.
const HEADER_PATIENCE: Duration = Duration::from_secs(15);
/// After this, a connection is asked to close. After as long again it is dropped, in case it has stopped reading.
const LIFETIME: Duration = Duration::from_secs(300);

pub(super) fn bind(address: SocketAddr, option: &str) -> Result<(TcpListener, SocketAddr)> {
    let bind = || {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        listener.local_addr().map(|address| (listener, address))
    };
    bind().map_err(|error| match error.kind() {
        std::io::ErrorKind::AddrInUse => Error::input(
            address,
            "another program is using this port",
            format!("Stop it, or give {option} another"),
        ),
        _ => Error::input(address, error, format!("Check --host and {option}")),
    })
}

/// Returns only if it cannot begin.
pub(super) async fn listen(listener: TcpListener, router: Router) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(MOST_HEADER_BYTES);
    loop {
        let permit = room.clone().acquire_owned().await;
        // The peer's address goes no further than this line.
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process has no more files, until some connection closes.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        drop(stream.set_nodelay(true));
        let connection =
            http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            let mut connection = std::pin::pin!(connection);
            if timeout(LIFETIME, connection.as_mut()).await.is_err() {
                connection.as_mut().graceful_shutdown();
                drop(timeout(LIFETIME, connection).await);
            }
            drop(permit);
        });
    }
}

/// Waits for Ctrl-C, or for a service manager's request to stop.
pub(super) async fn interrupted() -> std::io::Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    tokio::select! {
        outcome = tokio::signal::ctrl_c() => outcome,
        _ = terminate.recv() => Ok(()),
    }
}
