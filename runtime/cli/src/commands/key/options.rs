//! The command line of `salt-key`.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use saltern_value::{Map, map};
use saltern_wire::keys::KeyState;

use crate::credentials::ExternalAuth;
use crate::logging::LogOptions;
use crate::output::OutputOptions;

#[derive(Clone, Copy)]
pub enum Listing {
    All,
    Only(KeyState),
    Pinned,
}

// A Saltfile sets an option by its field's name, so these are Salt's.
/// Manages the keys by which the master knows its minions
#[derive(clap::Parser)]
#[command(name = "salt-key")]
#[command(mut_arg("log_level", |flag| flag.short(None)), mut_arg("eauth", |flag| flag.short(None)))]
pub struct Options {
    /// Read the config from this folder [default: $SALT_CONFIG_DIR, or /etc/salt]
    #[arg(short, long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    #[command(flatten)]
    common: crate::command_line::Common,
    /// Run as this user [default: user in the config]
    #[arg(short, long)]
    user: Option<String>,

    #[command(flatten)]
    pub show: Show,
    #[command(flatten)]
    pub change: Change,
    #[command(flatten)]
    pub generate: Generate,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub log: LogOptions,

    // Salt ignores further words, and its manual has `salt-key -F master`.
    #[arg(hide = true)]
    pub words: Vec<String>,
    // Neither changes what Salt prints for anything that succeeds.
    #[arg(short, long, hide = true)]
    quiet: bool,
    #[arg(long, hide = true)]
    hard_crash: bool,
    #[command(flatten)]
    pub external_auth: ExternalAuth,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Show keys")]
pub struct Show {
    /// List the ids in every state; this is the default
    #[arg(short = 'L', long, group = "action")]
    list_all: bool,
    /// List the ids that are accepted, unaccepted, rejected, denied or pinned
    #[arg(short, long, value_name = "STATE", group = "action", value_parser = listing)]
    pub list: Option<Listing>,
    /// Print the public keys of the ids that match
    #[arg(short, long, value_name = "GLOB", group = "action")]
    pub print: Option<String>,
    /// Print every minion's public key
    #[arg(short = 'P', long, group = "action")]
    pub print_all: bool,
    /// Print the fingerprints of the ids that match; master.pub is the master's own
    #[arg(short, long, value_name = "GLOB", group = "action")]
    pub finger: Option<String>,
    /// Print every fingerprint
    #[arg(short = 'F', long, group = "action")]
    pub finger_all: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Change keys")]
pub struct Change {
    /// Accept the waiting keys whose ids match; commas separate several globs
    #[arg(short, long, value_name = "GLOB", group = "action")]
    pub accept: Option<String>,
    /// Accept every waiting key
    #[arg(short = 'A', long, group = "action")]
    pub accept_all: bool,
    /// Reject the waiting keys whose ids match
    #[arg(short, long, value_name = "GLOB", group = "action")]
    pub reject: Option<String>,
    /// Reject every waiting key
    #[arg(short = 'R', long, group = "action")]
    pub reject_all: bool,
    /// Delete the keys whose ids match, in any state
    #[arg(short, long, value_name = "GLOB", group = "action")]
    pub delete: Option<String>,
    /// Delete every minion's key
    #[arg(short = 'D', long, group = "action")]
    pub delete_all: bool,
    /// Let stock Salt sign in with these keys, which a Saltern minion has used
    #[arg(long, value_name = "GLOB", group = "action")]
    pub unpin: Option<String>,
    /// Also reject accepted keys
    #[arg(long)]
    pub include_accepted: bool,
    /// Also accept rejected keys
    #[arg(long)]
    pub include_rejected: bool,
    /// Both of those
    #[arg(long)]
    pub include_all: bool,
    /// Also accept or reject denied keys
    #[arg(long)]
    pub include_denied: bool,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
    /// Keep the grains, pillar and mine of deleted minions
    #[arg(long, value_name = "True|False")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub preserve_minions: Option<bool>,
    /// Whether to replace the key of broadcast jobs if a minion that has it is removed
    #[arg(long, value_name = "True|False")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub rotate_aes_key: Option<bool>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Make keys")]
pub struct Generate {
    /// Write a key pair, NAME.pem and NAME.pub
    #[arg(long, value_name = "NAME", group = "action")]
    pub gen_keys: Option<String>,
    /// The folder for that pair
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub gen_keys_dir: PathBuf,
    /// The size of a new key [default: 2048]
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u32).range(2048..=16384))]
    keysize: Option<u32>,
    /// Sign the master's public key, for master_use_pubkey_signature
    #[arg(long, group = "action")]
    pub gen_signature: bool,
    /// The key to sign with [default: master_sign.pem in pki_dir]
    #[arg(id = "priv", long = "priv", value_name = "FILE")]
    pub private_key: Option<PathBuf>,
    /// The key to sign [default: the master's]
    #[arg(id = "pub", long = "pub", value_name = "FILE")]
    pub public_key: Option<PathBuf>,
    /// The folder for the signature [default: pki_dir]
    #[arg(long, value_name = "DIR")]
    pub signature_path: Option<PathBuf>,
    /// Make the signing key if there is none
    #[arg(long)]
    pub auto_create: bool,
}

impl Options {
    /// The config keys that the flags set.
    pub fn settings(&self) -> Map {
        let mut settings = map! {
            "user" => self.user.as_ref(),
            "keysize" => self.generate.keysize,
            "preserve_minions" => self.change.preserve_minions,
        };
        settings.extend(self.output.settings());
        settings.extend(self.log.settings());
        settings.retain(|_, value| !value.is_null());
        settings
    }
}

/// Salt reads only the first letters.
fn listing(word: &str) -> Result<Listing, &'static str> {
    let starts = [
        ("acc", Listing::Only(KeyState::Accepted)),
        ("pre", Listing::Only(KeyState::Pending)),
        ("un", Listing::Only(KeyState::Pending)),
        ("rej", Listing::Only(KeyState::Rejected)),
        ("den", Listing::Only(KeyState::Denied)),
        ("pin", Listing::Pinned),
        ("all", Listing::All),
    ];
    let found = starts.into_iter().find(|(start, _)| word.starts_with(start));
    found
        .map(|(_, listing)| listing)
        .ok_or("use accepted, unaccepted, rejected, denied, pinned or all")
}
