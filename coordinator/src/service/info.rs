//! `InfoService`.

use nqueens_proto::v1::{self, info_service_server::InfoService};
use nqueens_solver::SCHEMES;
use tonic::{Request, Response};

use super::wire::Answer;

const SUBMIT_FIELDS: [&str; 9] =
    ["require_rechecks", "label", "scheme", "white_rows", "plan", "unit_ranges", "shard", "engine", "recheck_auto"];

pub(super) struct Info;

#[tonic::async_trait]
impl InfoService for Info {
    async fn get_info(&self, _: Request<v1::GetInfoRequest>) -> Answer<v1::Info> {
        Ok(Response::new(v1::Info {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            submit_fields: SUBMIT_FIELDS.map(str::to_owned).to_vec(),
            schemes: SCHEMES.iter().map(ToString::to_string).collect(),
        }))
    }
}
