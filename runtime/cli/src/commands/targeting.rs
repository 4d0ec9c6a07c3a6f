//! The flags that say how a target is read, for each command that has one.

use anyhow::{Result, ensure};
use saltern_engine::target::Matcher;
use saltern_master::minions::Target;
use saltern_value::Value;

// A Saltfile sets an option by its field's name, so these are Salt's.
#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    /// The target is a regular expression for ids, such as 'web\d+'
    #[arg(short = 'E', long, group = "matcher")]
    pcre: bool,
    /// The target is a list of ids, such as web1,web2
    #[arg(short = 'L', long, group = "matcher")]
    list: bool,
    /// The target is a grain and a glob, such as 'os:Deb*'
    #[arg(short = 'G', long, group = "matcher")]
    grain: bool,
    /// The target is a grain and a regular expression
    #[arg(short = 'P', long, group = "matcher")]
    grain_pcre: bool,
    /// The target is a pillar key and a glob, such as role:web
    #[arg(short = 'I', long = "pillar", group = "matcher")]
    pillar_target: bool,
    /// The target is a pillar key and a regular expression
    #[arg(short = 'J', long, group = "matcher")]
    pillar_pcre: bool,
    /// The target is an address or a subnet, such as 10.0.0.0/8
    #[arg(short = 'S', long, group = "matcher")]
    ipcidr: bool,
    /// The target is one of the config's nodegroups
    #[arg(short = 'N', long, group = "matcher")]
    nodegroup: bool,
    /// The target combines the other kinds, such as 'G@os:Debian and not db*'
    #[arg(short = 'C', long, group = "matcher")]
    compound: bool,
    /// What separates the levels of a grain's or pillar's key
    #[arg(long, value_name = "TEXT", default_value = ":")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    delimiter: String,

    // These are known only to be refused by name.
    #[arg(short = 'R', long, hide = true)]
    range: bool,
    #[arg(short = 'H', long = "hosts", hide = true)]
    list_hosts: bool,
}

impl TargetOptions {
    pub fn target(&self, text: &str) -> Result<Target> {
        ensure!(!self.range, "--range is not supported");
        ensure!(!self.list_hosts, "--hosts is not supported");
        let flags = [
            (self.pcre, Matcher::Pcre),
            (self.list, Matcher::List),
            (self.grain, Matcher::Grain),
            (self.grain_pcre, Matcher::GrainPcre),
            (self.pillar_target, Matcher::Pillar),
            (self.pillar_pcre, Matcher::PillarPcre),
            (self.ipcidr, Matcher::Ipcidr),
            (self.nodegroup, Matcher::Nodegroup),
            (self.compound, Matcher::Compound),
        ];
        let kind =
            flags.iter().find(|(is_given, _)| *is_given).map_or(Matcher::Glob, |flag| flag.1);
        let expression = if self.list { ids(text) } else { text.into() };
        Ok(Target { expression, kind, delimiter: self.delimiter.clone() })
    }
}

fn ids(text: &str) -> Value {
    let words = text.split(',').flat_map(str::split_whitespace);
    words.map(Value::from).collect()
}
