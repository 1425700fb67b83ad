//! Accepts connections, within limits that keep idle and slow clients from starving a scrape or a probe.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// Leaves most of the usual 1,024 file descriptors to the scan.
const MAX_OPEN: usize = 256;
/// Also ends a connection that stays idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Serves until the sender of `stop` is dropped, and then until the replies under way are finished.
pub async fn serve(mut listener: TcpListener, routes: Router, mut stop: watch::Receiver<()>) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let (stream, _) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            _ = stop.changed() => break,
        };
        open.retain(|connection| !connection.is_finished());
        // To refuse the newcomer instead would let idle clients lock everyone out.
        if open.len() >= MAX_OPEN
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
            drop(oldest.await);
        }
        open.push_back(tokio::spawn(converse(stream, routes.clone(), stop.clone())));
    }
    drop(listener);
    futures::future::join_all(open).await;
}

async fn converse(stream: TcpStream, routes: Router, mut stop: watch::Receiver<()>) {
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_header_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes))
    );
    // An error here is the client's, and concerns no one else.
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stop.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}
