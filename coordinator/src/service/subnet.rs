//! Whether a caller is on one of this host's own subnets.
//!
//! Docker relays its host's calls to a published port from the container's gateway. A call that another host routes to
//! the container keeps its own address.

use std::net::IpAddr;

use if_addrs::IfAddr;

/// The interfaces are listed afresh, because a container's may change.
pub(super) fn check(caller: IpAddr) -> Result<(), String> {
    let caller = caller.to_canonical();
    let interfaces = if_addrs::get_if_addrs().map_err(|error| format!("cannot list this host's subnets: {error}"))?;
    if interfaces.iter().any(|interface| holds(&interface.addr, caller)) {
        Ok(())
    } else {
        Err(format!("{caller} is outside this host's subnets, and --subnet-only is set"))
    }
}

fn holds(subnet: &IfAddr, address: IpAddr) -> bool {
    match (subnet, address) {
        (IfAddr::V4(own), IpAddr::V4(other)) => own.ip & own.netmask == other & own.netmask,
        (IfAddr::V6(own), IpAddr::V6(other)) => own.ip & own.netmask == other & own.netmask,
        _ => false,
    }
}
