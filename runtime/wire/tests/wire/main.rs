//! A real server on loopback, met by real uplinks and by peers that break the rules.

mod admission;
mod codec;
mod direct;
mod floods;
mod keys;
mod lab;
mod line;
mod logs;
mod peer;
mod stock;
mod stock_master;
mod strangers;
mod uplink;
mod zmtp;
