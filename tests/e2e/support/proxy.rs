//! A TCP proxy on loopback that fails as networks do. It also gives a coordinator that moves one stable address.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    /// Bytes vanish both ways, and nothing is closed.
    Silence,
    /// Requests arrive, and the connection breaks in place of the first reply that has this text.
    LostReply(&'static str),
}

pub(crate) struct Proxy {
    pub address: String,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    target: String,
    links: Vec<Link>,
    partitioned: bool,
    replies_lost: usize,
    closed: bool,
}

struct Link {
    fault: Option<Fault>,
    ends: [TcpStream; 2],
}

impl Proxy {
    pub(crate) fn to(target: &str) -> Proxy {
        Proxy::with_first_fault(target, None)
    }

    /// A proxy whose first connection has a fault from the start.
    pub(crate) fn with_first_fault(target: &str, mut fault: Option<Fault>) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Mutex::new(Shared { target: target.to_owned(), ..Shared::default() }));
        let proxy = Proxy { address: listener.local_addr().unwrap().to_string(), shared: Arc::clone(&shared) };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = shared.lock().unwrap();
                if state.closed {
                    return;
                }
                let Some(server) = (!state.partitioned).then(|| TcpStream::connect(&state.target).ok()).flatten()
                else {
                    continue;
                };
                let link = state.links.len();
                for (from, to, is_reply) in [(&client, &server, false), (&server, &client, true)] {
                    let (from, to, shared) = (from.try_clone().unwrap(), to.try_clone().unwrap(), Arc::clone(&shared));
                    thread::spawn(move || forward(from, to, is_reply, link, &shared));
                }
                state.links.push(Link { fault: fault.take(), ends: [client, server] });
            }
        });
        proxy
    }

    /// Strikes the connections that are open. New ones work.
    pub(crate) fn strike(&self, fault: Fault) {
        self.shared.lock().unwrap().links.iter_mut().for_each(|link| link.fault = Some(fault));
    }

    /// Breaks every connection, and refuses new ones until [`connect_to`](Self::connect_to).
    pub(crate) fn partition(&self) {
        let mut state = self.shared.lock().unwrap();
        state.partitioned = true;
        state.links.iter().for_each(Link::close);
    }

    pub(crate) fn connect_to(&self, target: &str) {
        let mut state = self.shared.lock().unwrap();
        (state.target, state.partitioned) = (target.to_owned(), false);
    }

    pub(crate) fn connections(&self) -> usize {
        self.shared.lock().unwrap().links.len()
    }

    pub(crate) fn replies_lost(&self) -> usize {
        self.shared.lock().unwrap().replies_lost
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.partition();
        self.shared.lock().unwrap().closed = true;
        let _wake_the_listener = TcpStream::connect(&self.address);
    }
}

impl Link {
    fn close(&self) {
        for end in &self.ends {
            let _ = end.shutdown(Shutdown::Both);
        }
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream, is_reply: bool, link: usize, shared: &Mutex<Shared>) {
    let _ = to.set_nodelay(true);
    let mut buffer = [0; 16 * 1024];
    loop {
        let length = from.read(&mut buffer).unwrap_or(0);
        let bytes = &buffer[..length];
        let fault = shared.lock().unwrap().links[link].fault;
        match fault {
            Some(Fault::Silence) if bytes.is_empty() => return,
            Some(Fault::Silence) => {}
            _ if bytes.is_empty() => break,
            Some(Fault::LostReply(text)) if is_reply && String::from_utf8_lossy(bytes).contains(text) => {
                shared.lock().unwrap().replies_lost += 1;
                break;
            }
            _ if to.write_all(bytes).is_err() => break,
            _ => {}
        }
    }
    shared.lock().unwrap().links[link].close();
}
