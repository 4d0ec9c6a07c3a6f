//! The files beside a config: a proxy's config, the roster, and those of salt-cloud.

use std::path::Path;

use anyhow::Result;
use saltern_core::ModuleKind;
use saltern_core::config::{Role, expand};
use saltern_render::Sketch;
use saltern_ssh::Settings;
use saltern_ssh::roster::Roster;
use saltern_value::{Map, map};

use crate::Check;
use crate::catalog::{Side, Source};
use crate::config::{self, Written};
use crate::outline::Node;
use crate::report::Place;
use crate::templates::Needs;

impl Check {
    pub(crate) fn neighbours(&mut self, written: &Written) -> Result<()> {
        let folder = written.config.config_dir();
        match written.config.role() {
            Role::Master => {
                self.roster();
                self.cloud(folder);
            }
            Role::Minion if ["proxy", "proxy.d"].iter().any(|name| folder.join(name).exists()) => {
                let checks = config::checks(Role::Proxy, &[]);
                let proxy = Written::read(
                    Role::Proxy,
                    Some(folder),
                    Map::new(),
                    &checks,
                    &mut self.report,
                )?;
                self.config_entries(&proxy);
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn read_beside(&mut self, path: &Path) -> Option<(Place, String)> {
        let place = Place::file(path.display());
        self.report.has_read(&place);
        let text = std::fs::read_to_string(path).map_err(|error| {
            self.report.error(&place, format!("cannot read it: {error}"), "run the check as root");
        });
        Some((place, text.ok()?))
    }

    fn roster(&mut self) {
        let path = Roster::file(&self.config).ok().filter(|path| path.exists());
        let Some((place, text)) = path.and_then(|path| self.read_beside(&path)) else { return };
        let source = Source { place, saltenv: "base".into(), side: Side::Master };
        let Some(hosts) = self.read_data(&source, &text, false, true, &mut Needs::default()) else {
            return;
        };
        self.calls(&hosts.survey, &source);
        let fields = hosts.outline.entries().flat_map(Node::entries);
        for field in fields {
            let place = source.place.at(field.line);
            let entry = map! { "host" => "localhost", field.name() => field.to_value() };
            if field.name() == "winrm" && field.value.is_truthy() {
                self.report.error(&place, "`winrm` is not supported", "keep this host with Salt");
            } else if let (false, Err(error)) = (field.has_gaps(), Settings::read(&entry)) {
                self.report.error(&place, error, "correct it");
            }
        }
    }

    fn cloud(&mut self, folder: &Path) {
        let patterns = ["cloud", "cloud.providers", "cloud.profiles", "cloud.*.d/*.conf"];
        let files = patterns.into_iter().flat_map(|pattern| expand(folder, pattern));
        for path in files.filter(|path| path.is_file()) {
            let Some((place, text)) = self.read_beside(&path) else { continue };
            if let Err(fault) = saltern_yaml::load(&text) {
                self.report.error(
                    &place.at(fault.line),
                    "the config is not valid YAML",
                    "correct it",
                );
            }
            let outline = Node::read(&Sketch::of_text(&text));
            let sections = outline.entries().flat_map(|it| match it.name() {
                "providers" => it.entries().collect(),
                _ => vec![it],
            });
            for setting in sections.chain([&outline]).flat_map(Node::entries) {
                let (key, place) = (setting.name(), place.at(setting.line));
                if let ("driver", Some(name)) = (key, setting.text()) {
                    self.driver(ModuleKind::Cloud, name, &place);
                } else if saltern_cloud::UNSUPPORTED_SETTINGS.contains(&key)
                    && setting.to_value().is_truthy()
                {
                    self.report.error(
                        &place,
                        format!("the setting '{key}' is not supported"),
                        "remove it",
                    );
                }
            }
        }
    }
}
