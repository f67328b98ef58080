//! Following a job to its end, through any outage of the coordinator.

use nqueens_proto::v1::{Job, WatchJobRequest};
use nqueens_proto::{Backoff, Remote};
use tonic::Status;

use crate::call::{Service, error, reply};

pub enum News<'a> {
    Update(&'a Job),
    /// The start of one, in words.
    Outage(String),
}

pub struct Watch {
    /// The last state seen.
    pub job: Job,
    outage: Option<Backoff>,
}

impl Watch {
    pub fn new(job: Job) -> Self {
        Self { job, outage: None }
    }

    pub fn is_in_outage(&self) -> bool {
        self.outage.is_some()
    }

    pub async fn until_ended(&mut self, remote: &Remote, mut tell: impl FnMut(News)) -> anyhow::Result<()> {
        while !self.job.state().has_ended() {
            let Err(status) = self.follow(remote, &mut tell).await else { continue };
            if !nqueens_proto::may_pass(&status) {
                return Err(error(remote, &status));
            }
            if self.outage.is_none() {
                let cause = nqueens_proto::describe(&status);
                tell(News::Outage(format!("lost the coordinator ({cause}); trying until it is back")));
            }
            tokio::time::sleep(self.outage.get_or_insert_default().pause()).await;
        }
        Ok(())
    }

    /// Follows the job over one connection.
    async fn follow(&mut self, remote: &Remote, tell: &mut impl FnMut(News)) -> Result<(), Status> {
        let connection = remote.connect().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let request = WatchJobRequest { id: self.job.id.clone() };
        let mut updates = reply(Service::new(connection).watch_job(request)).await?;
        while !self.job.state().has_ended() {
            self.job = updates.message().await?.ok_or_else(|| Status::unavailable("the updates ended early"))?;
            self.outage = None;
            tell(News::Update(&self.job));
        }
        Ok(())
    }
}
