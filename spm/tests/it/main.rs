//! What a transcript cannot easily set up: crafted archives and modules, and readers that hold on.

mod archives;
mod generations;
mod machine;
mod modules;
mod repositories;
mod resolution;
