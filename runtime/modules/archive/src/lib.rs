//! Tar and zip archives.
//!
//! An archive is read inside the sandbox, and every member is checked before the first is written.
//! Only the functions in `programs` run a program. Fetching and caching belong to `cp`.

mod archive;
mod decompress;
mod extracted;
mod functions;
mod listing;
mod options;
mod origin;
mod ownership;
mod plan;
mod programs;
mod seekable;
mod sources;
mod write;

salt::execution_module!(
    functions::list,
    functions::is_encrypted,
    functions::unzip,
    functions::make_zip as "zip",
    programs::run_tar as "tar",
    programs::gzip,
    programs::gunzip,
    programs::cmd_zip,
    programs::cmd_unzip,
);
salt::state_module!(extracted::extracted);
