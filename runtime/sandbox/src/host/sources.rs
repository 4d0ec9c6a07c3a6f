use std::path::PathBuf;

use saltern_core::{RenderRequest, SaltUrl, SourceKind, Template};
use saltern_value::wire;
use wasmtime::component::Resource;

use super::{Call, Guest, Reader, Result};
use crate::bindings::wit::files::{Entry, FileKind, Metadata};
use crate::bindings::wit::sources;
use crate::bindings::wit::types::ErrorKind;
use crate::bindings::{Error, decode_map};

impl Call {
    /// The environment and the path of a URL that the module may read.
    fn granted_source<'a>(&'a self, url: &'a str) -> Result<(&'a str, &'a str)> {
        let parsed = SaltUrl::parse(url)
            .ok_or_else(|| Error::invalid(format!("{url} is not a salt:// URL")))?;
        self.grants.check_source(parsed.path)?;
        Ok((parsed.saltenv.unwrap_or(self.scope.saltenv()), parsed.path))
    }

    fn source_file(&self, url: &str) -> Result<Option<PathBuf>> {
        let (saltenv, path) = self.granted_source(url)?;
        Ok(self.job.source_file(saltenv, path)?)
    }
}

impl sources::Host for Guest {
    fn stat(&mut self, url: String) -> Result<Option<Metadata>> {
        let stat = self.current()?.source_file(&url)?.map(rustix::fs::stat).transpose();
        Ok(stat
            .map_err(|error| Error::io(format_args!("look at {url}"), error))?
            .as_ref()
            .map(Into::into))
    }

    fn open(&mut self, url: String) -> Result<Resource<Reader>> {
        let call = self.current()?;
        let Some(path) = call.source_file(&url)? else {
            let saltenv = call.granted_source(&url)?.0;
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("Source file {url} not found in saltenv '{saltenv}'"),
            ));
        };
        let file = std::fs::File::open(path)
            .map_err(|error| Error::io(format_args!("read {url}"), error))?;
        Ok(self.resources.push(Reader::file(url, file))?)
    }

    fn list_tree(&mut self, url: String) -> Result<Vec<Entry>> {
        let call = self.current()?;
        let (saltenv, path) = call.granted_source(&url)?;
        let entries = call.job.list_sources(saltenv, path)?.into_iter().map(|entry| {
            let (kind, target) = match entry.kind {
                SourceKind::File => (FileKind::File, None),
                SourceKind::Directory => (FileKind::Directory, None),
                SourceKind::Symlink(target) => (FileKind::Symlink, Some(target)),
            };
            Entry { name: entry.path, kind, target }
        });
        Ok(entries.collect())
    }

    fn render(
        &mut self,
        template: sources::Template,
        renderer: String,
        context: String,
    ) -> Result<String> {
        let call = self.current()?;
        let (saltenv, template) = match template {
            sources::Template::Url(url) => {
                let (saltenv, path) = call.granted_source(&url)?;
                (saltenv.into(), Template::Source(path.into()))
            }
            sources::Template::Text((name, text)) => {
                (call.scope.saltenv().into(), Template::Text { name, text })
            }
        };
        let request = RenderRequest { template, renderer, context: decode_map(&context)?, saltenv };
        Ok(wire::encode(&call.job.render(request, &call.grants, &call.scope)?))
    }
}
