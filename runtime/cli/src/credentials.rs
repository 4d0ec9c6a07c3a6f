//! Whom `salt`, `salt-run` and `salt-key` act for: a login, a saved token, or the process's account.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use saltern_core::config::{Config, Role, current_user};
use saltern_core::disk::write_private;
use saltern_master::client::{Client, Login, Proof, Refusal};
use saltern_value::Map;

use crate::password;

// A Saltfile sets an option by its field's name, so these are Salt's.
#[derive(clap::Args)]
#[command(next_help_heading = "Log in")]
pub struct ExternalAuth {
    /// Log in through this back end of external_auth: pam, file, sharedsecret or auto
    #[arg(short = 'a', long, aliases = ["auth", "external-auth"], value_name = "BACKEND")]
    eauth: Option<String>,
    /// The name to log in with [default: ask]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Its password [default: ask]
    #[arg(long)]
    password: Option<String>,
    /// Save a token, so that later commands need no password
    #[arg(short = 'T', long = "make-token")]
    mktoken: bool,
}

impl ExternalAuth {
    /// The master's config. One who only asks the master can do without the files that are kept
    /// from it.
    pub fn load_config(&self, folder: Option<&Path>, settings: Map) -> Result<Config> {
        self.password.as_deref().and_then(password::hide_from_ps);
        ensure!(
            self.eauth.is_some()
                || (self.username.is_none() && self.password.is_none() && !self.mktoken),
            "--username, --password and --make-token need a back end\nhint: add --eauth pam"
        );
        Config::load(Role::Master, folder, settings.clone()).or_else(|error| {
            let readable = Config::load_readable(Role::Master, folder, settings).ok();
            readable.filter(|config| self.is_limited(config)).ok_or(error.into())
        })
    }

    /// Whether the command must leave its work to the master, which holds it to the rules.
    pub fn is_limited(&self, config: &Config) -> bool {
        self.eauth.is_some() || Client::new(config).is_anothers()
    }

    pub fn connect(&self, config: &Config) -> Result<Client> {
        let client = Client::connect(config)?;
        if !self.is_limited(config) {
            return Ok(client);
        }
        if let Some(saved) = self.with_saved_token(&client, config)? {
            return Ok(saved);
        }
        let Some(eauth) = self.eauth.clone() else { return Ok(client) };
        let username = self.username.clone().map_or_else(|| read_line("username: "), Ok)?;
        let password = match &self.password {
            Some(password) => password.clone(),
            None if io::stdin().is_terminal() => password::ask("password: ")?,
            None => read_line("password: ")?,
        };
        let username = if username.is_empty() { current_user() } else { username };
        let login = Login { eauth, username, password, ..Login::default() };
        if !self.mktoken {
            return Ok(client.acting_for(Proof::Login(login)));
        }
        let path = token_file(config).context("there is no home folder for the token")?;
        let token = client.login(login)?.token;
        write_private(&path, token.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(client.acting_for(Proof::Token(token)))
    }

    /// Unless the flags ask for a new login or for another user, or the token is no longer good.
    fn with_saved_token(&self, client: &Client, config: &Config) -> Result<Option<Client>> {
        let path = token_file(config).filter(|_| self.password.is_none() && !self.mktoken);
        let Some(token) = path.and_then(|path| fs::read_to_string(path).ok()) else {
            return Ok(None);
        };
        let client = client.acting_for(Proof::Token(token.trim().into()));
        let session = match client.session() {
            Err(error) if error.is::<Refusal>() => {
                tracing::warn!("the saved token is not used: {error}");
                return Ok(None);
            }
            session => session?,
        };
        let fits = |asked: &Option<String>, held| asked.as_ref().is_none_or(|asked| asked == held);
        let is_meant = fits(&self.eauth, &session.eauth) && fits(&self.username, &session.user);
        Ok(is_meant.then_some(client))
    }
}

fn token_file(config: &Config) -> Option<PathBuf> {
    let path = config.text("token_file").unwrap_or("~/salt_token");
    match path.strip_prefix("~/") {
        Some(rest) => Some(env::home_dir()?.join(rest)),
        None => Some(path.into()),
    }
}

fn read_line(prompt: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        eprint!("{prompt}");
    }
    let mut line = String::new();
    ensure!(
        io::stdin().read_line(&mut line)? > 0,
        "no {} was given\nhint: pass --username and --password",
        prompt.trim_end_matches([':', ' '])
    );
    Ok(line.trim_end_matches(['\r', '\n']).into())
}
