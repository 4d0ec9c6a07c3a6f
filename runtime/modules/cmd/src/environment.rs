//! The environment variables that a command gets.

use std::collections::BTreeMap;

use salt::prelude::*;
use salt::process;

use crate::run::Run;

pub type Variables = BTreeMap<String, String>;

const LOCALE_VARIABLES: &str = "LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES \
    LC_PAPER LC_NAME LC_ADDRESS LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE";

pub fn inherited(name: &str) -> Option<String> {
    process::variables().into_iter().find_map(|(known, value)| (known == name).then_some(value))
}

impl Run {
    /// What is set over the minion's own environment.
    pub fn variables(&self) -> Result<Variables> {
        let options = &self.options;
        let mut variables = Variables::new();
        if let Some(user) = &self.user {
            variables = self.login_variables(&user.name)?;
            variables
                .extend([("USER".into(), user.name.clone()), ("HOME".into(), user.home.clone())]);
        }
        let given = Map::from_value(options.env.clone().unwrap_or_default());
        for (name, value) in
            given.ok().context("Invalidly-formatted 'env' parameter. See documentation.")?
        {
            let value = if value.is_null() { String::new() } else { value.to_string() };
            variables.insert(name.to_string(), value);
        }
        if options.reset_system_locale {
            for name in LOCALE_VARIABLES.split(' ') {
                variables.entry(name.into()).or_insert("C".into());
            }
        }
        if !options.clean_env {
            // With the minion's NOTIFY_SOCKET, a command would speak to systemd in the minion's name.
            for (name, value) in process::variables() {
                if name != "NOTIFY_SOCKET" {
                    variables.entry(name).or_insert(value);
                }
            }
        }
        if let Some(folders) = options.prepend_path.clone().filter(|folders| !folders.is_empty()) {
            let path =
                Vec::from_iter([Some(folders), variables.remove("PATH")].into_iter().flatten());
            variables.insert("PATH".into(), path.join(":"));
        }
        Ok(variables)
    }

    /// What PAM and the user's profile set. The markers fence off whatever the profile prints.
    fn login_variables(&self, user: &str) -> Result<Variables> {
        let marker = crate::script::random_word();
        let dump = format!("echo {marker}; /usr/bin/env -0; echo {marker}");
        let login = self.process(["su", "-s", &self.shell, "-c", &dump, "-l", "--", user]);
        let own_uid = salt::accounts::own_ids().0.to_string();
        let said = match login.user(own_uid.as_str()).timeout(self.timeout()).output() {
            Ok(output) => output.stdout_text(),
            Err(error) if error.kind == salt::ErrorKind::NotFound => String::new(),
            Err(error) => return Err(error),
        };
        let dumped = said.split(&format!("{marker}\n")).nth(1).unwrap_or_else(|| {
            salt::log!(Error, "Environment could not be retrieved for user '{user}'");
            ""
        });
        let pairs = dumped.split('\0').filter_map(|entry| entry.split_once('='));
        Ok(pairs
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, value)| (name.into(), value.into()))
            .collect())
    }
}
