//! What each path answers, and who may ask.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Json, Router, middleware};

use super::history::History;
use super::metrics;
use super::monitor::{Monitor, Snapshot};
use super::status::Status;

const CHALLENGE: [(header::HeaderName, &str); 1] = [(header::WWW_AUTHENTICATE, "Bearer realm=\"nqueens\"")];
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
/// The browser itself then refuses inline script, and anything from another host.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
     connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Clone)]
struct Site {
    monitor: Monitor,
    history: Arc<Mutex<History>>,
}

pub(super) fn router(monitor: Monitor, history: Arc<Mutex<History>>) -> Router {
    Router::new()
        .route("/", get(page))
        .route("/metrics", get(scrape))
        .route("/page/status.json", get(status))
        .route("/page/chart.js", asset(JAVASCRIPT, include_str!("page/chart.js")))
        .route("/page/board.js", asset(JAVASCRIPT, include_str!("page/board.js")))
        .route("/page/dom.js", asset(JAVASCRIPT, include_str!("page/dom.js")))
        .route("/page/fleet.js", asset(JAVASCRIPT, include_str!("page/fleet.js")))
        .route("/page/jobs.js", asset(JAVASCRIPT, include_str!("page/jobs.js")))
        .route("/page/format.js", asset(JAVASCRIPT, include_str!("page/format.js")))
        .route("/page/main.js", asset(JAVASCRIPT, include_str!("page/main.js")))
        .route("/page/render.js", asset(JAVASCRIPT, include_str!("page/render.js")))
        .route("/page/icon.svg", asset("image/svg+xml", include_str!("page/icon.svg")))
        .route("/page/style.css", asset("text/css; charset=utf-8", include_str!("page/style.css")))
        .fallback((StatusCode::NOT_FOUND, "Not found. The status page is at /, and the metrics are at /metrics.\n"))
        .layer(middleware::map_response(restrict))
        .with_state(Site { monitor, history })
}

/// The page's own files hold no data, so they need no token.
fn asset(content_type: &'static str, body: &'static str) -> MethodRouter<Site> {
    get(([(header::CONTENT_TYPE, content_type)], body))
}

async fn restrict(response: Response) -> impl IntoResponse {
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, response)
}

/// A browser shows the body of a refusal too, and the empty page then asks for the token.
async fn page(State(site): State<Site>, headers: HeaderMap) -> Response {
    let page = Html(include_str!("page/index.html"));
    if site.admits(&headers) {
        page.into_response()
    } else {
        (StatusCode::UNAUTHORIZED, CHALLENGE, page).into_response()
    }
}

async fn status(State(site): State<Site>, headers: HeaderMap) -> Result<Response, Refusal> {
    let snapshot = site.snapshot(&headers).await?;
    let history = site.history.lock().expect("recording a sample does not panic").clone();
    Ok(Json(Status::new(&snapshot, history)).into_response())
}

async fn scrape(State(site): State<Site>, headers: HeaderMap) -> Result<Response, Refusal> {
    let snapshot = site.snapshot(&headers).await?;
    Ok(([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::encode(&snapshot)).into_response())
}

impl Site {
    fn admits(&self, headers: &HeaderMap) -> bool {
        self.monitor.accepts(headers.get(header::AUTHORIZATION).map(|value| value.as_bytes()))
    }

    async fn snapshot(&self, headers: &HeaderMap) -> Result<Snapshot, Refusal> {
        if !self.admits(headers) {
            return Err(Refusal::NeedsToken);
        }
        self.monitor.snapshot().await.ok_or(Refusal::Stopping)
    }
}

enum Refusal {
    NeedsToken,
    Stopping,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::NeedsToken => {
                let advice = "Send the client token in the header `Authorization: Bearer TOKEN`.\n";
                (StatusCode::UNAUTHORIZED, CHALLENGE, advice).into_response()
            }
            Self::Stopping => (StatusCode::SERVICE_UNAVAILABLE, "The coordinator is stopping.\n").into_response(),
        }
    }
}
