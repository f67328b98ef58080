//! Tokens: who may call which service.

use std::sync::Arc;

use nqueens_proto::Token;
use subtle::ConstantTimeEq;
use tonic::{Request, Status, service::Interceptor};

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Client,
    Worker,
}

/// A role without a token is open to all but the bearers of the other role's.
pub(crate) struct Gate {
    pub client: Option<Token>,
    pub worker: Option<Token>,
}

impl Gate {
    /// `authorization` is that header's value: the token, with or without `Bearer` before it.
    pub(crate) fn admit(&self, role: Role, authorization: Option<&[u8]>) -> Result<(), Status> {
        let offered = authorization.map(|header| match header.split_at_checked("bearer ".len()) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"bearer ") => token.trim_ascii(),
            _ => header,
        });
        let (own, other, own_name, other_name) = match role {
            Role::Client => (&self.client, &self.worker, "client", "worker"),
            Role::Worker => (&self.worker, &self.client, "worker", "client"),
        };
        let is_offered = |token: &Option<Token>| {
            token.as_ref().zip(offered).is_some_and(|(token, offered)| token.expose().as_bytes().ct_eq(offered).into())
        };
        if is_offered(other) {
            Err(Status::permission_denied(format!("this call is for {own_name}s, and that is the {other_name} token")))
        } else if own.is_none() || is_offered(own) {
            Ok(())
        } else if offered.is_some() {
            Err(Status::unauthenticated(format!("that is not the coordinator's {own_name} token")))
        } else {
            Err(Status::unauthenticated(format!("the coordinator needs its {own_name} token, and none was given")))
        }
    }

    pub(crate) fn interceptor(self: &Arc<Self>, role: Role) -> impl Interceptor + Clone + use<> {
        let gate = Arc::clone(self);
        move |request: Request<()>| {
            let header = request.metadata().get("authorization").map(|value| value.as_bytes());
            gate.admit(role, header).map(|()| request)
        }
    }
}
