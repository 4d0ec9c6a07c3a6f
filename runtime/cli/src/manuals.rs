//! `COMMAND --generate KIND FOLDER`: man pages and shell completions, from the command's own options.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::error::ErrorKind;
use clap::{Command, Parser, ValueEnum};
use clap_complete::{Generator, Shell};

const FLAG: &str = "--generate";

// Apart from the command's options, whose required arguments and abbreviations it would disturb.
#[derive(Parser)]
struct Options {
    /// What to write
    #[arg(long, value_name = "KIND")]
    generate: Kind,
    /// Where to write it
    folder: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Man,
    Bash,
    Zsh,
    Fish,
}

pub fn are_asked_for(arguments: &[OsString]) -> bool {
    arguments.get(1).is_some_and(|word| word == FLAG)
}

pub fn write(command: Command, arguments: &[OsString]) -> Result<(), clap::Error> {
    let Options { generate: kind, folder } = Options::try_parse_from(arguments)?;
    generate(command, kind, &folder).map_err(|error| {
        clap::Error::raw(ErrorKind::Io, format!("cannot write in {}: {error}\n", folder.display()))
    })
}

fn generate(mut command: Command, kind: Kind, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let shell = match kind {
        Kind::Man => return clap_mangen::generate_to(command, folder),
        Kind::Bash => Shell::Bash,
        Kind::Zsh => Shell::Zsh,
        Kind::Fish => Shell::Fish,
    };
    // `clap_complete::generate_to` panics if a write fails.
    let name = command.get_name().to_owned();
    command.set_bin_name(&name);
    command.build();
    shell.try_generate(&command, &mut fs::File::create(folder.join(shell.file_name(&name)))?)
}
