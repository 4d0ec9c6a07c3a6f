//! Fetches a script, puts it where only its user can touch it, and runs it.

use salt::fs::{self, Attributes, Replacement};
use salt::prelude::*;
use salt::{accounts, job, sources, system};
use salt_fetch::Source;

use crate::run::{Finished, Run};
use crate::words;

pub fn random_word() -> String {
    hex::encode(system::random_bytes(8))
}

impl Run {
    pub fn script(self, source: &str, arguments: Option<Value>) -> Result<Finished> {
        let arguments = match arguments.unwrap_or_default() {
            Value::Str(text) => words::split(&text)?,
            other => Vec::from_value(other).context("the argument 'args'")?,
        };
        let Some(content) = self.fetch(source)? else {
            return Ok(Finished {
                retcode: Some(1),
                job_retcode: 1,
                is_script_missing: true,
                ..Finished::default()
            });
        };
        let is_program = content.starts_with(b"#!") || content.starts_with(b"\x7fELF");
        let interpreter = (!is_program).then(|| self.available_shell()).transpose()?;
        let name = source.split('?').next().and_then(|path| path.rsplit('/').next());
        let extension = name.and_then(|name| Some(&name[name.rfind('.')?..])).unwrap_or_default();
        self.run_file(interpreter, &content, extension, arguments)
    }

    pub fn code(self, interpreter: String, code: &str, arguments: Vec<String>) -> Result<Finished> {
        self.run_file(Some(interpreter), code.as_bytes(), "", arguments)
    }

    fn fetch(&self, source: &str) -> Result<Option<Vec<u8>>> {
        let options = &self.options;
        let mut context = options.kwargs.0.clone();
        context.extend(options.context.clone());
        if source.starts_with("salt://") {
            let source = Source::parse(source, options.saltenv.as_deref())?;
            let url = source.location();
            return Ok(match (sources::metadata(url)?, &options.template) {
                (None, _) => None,
                (_, None) => Some(sources::open(url)?.into_bytes()?),
                (_, Some(renderer)) => {
                    Some(sources::render::<String>(url, renderer, &context)?.into())
                }
            });
        }
        let path = match source.strip_prefix("file://").unwrap_or(source) {
            url if url.contains("://") => job::call("cp.cache_file", [url])?.to_string(),
            path => path.into(),
        };
        if !path.starts_with('/') || !fs::is_file(&path)? {
            return Ok(None);
        }
        Ok(Some(match &options.template {
            Some(renderer) => {
                sources::render_text::<String>(source, &fs::read_text(&path)?, renderer, &context)?
                    .into()
            }
            None => fs::read(&path)?,
        }))
    }

    fn run_file(
        &self,
        interpreter: Option<String>,
        content: &[u8],
        extension: &str,
        arguments: Vec<String>,
    ) -> Result<Finished> {
        let path =
            fs::join(&self.script_folder()?, &format!("__salt.tmp.{}{extension}", random_word()));
        let mut argv =
            Vec::from_iter(interpreter.into_iter().chain([path.clone()]).chain(arguments));
        self.check_permitted(&argv.join(" "))?;
        let shown = Value::from(argv.clone());
        let owner = self.user.as_ref().map(|user| user.uid);
        let file = Replacement::without_following(
            &path,
            Attributes { uid: owner, ..Attributes::mode(0o500) },
        )?;
        file.write(content)?;
        file.commit()?;
        if self.options.bg {
            // It must stay until the script, which outlives the job, has ended.
            argv.splice(
                ..0,
                ["/bin/sh", "-c", r#""$@"; /bin/rm -f "$0""#, &path].map(String::from),
            );
        }
        let finished = self.execute(&argv, &shown);
        if (!self.options.bg || finished.is_err()) && fs::symlink_metadata(&path)?.is_some() {
            fs::remove(&path)?;
        }
        finished
    }

    /// A given `cwd` serves where `/tmp` is `noexec`, unless another user could swap the script there.
    fn script_folder(&self) -> Result<String> {
        if job::is_dry_run() {
            return fs::cache_directory();
        }
        if self.place.cwd.is_some() {
            let folder = fs::real_path(&self.directory()?)?;
            if self.is_out_of_others_reach(&folder)? {
                return Ok(folder);
            }
        }
        Ok(crate::environment::inherited("TMPDIR")
            .filter(|folder| crate::run::is_directory(folder))
            .unwrap_or("/tmp".into()))
    }

    fn is_out_of_others_reach(&self, folder: &str) -> Result<bool> {
        let runner = self.user.as_ref().map_or(accounts::own_ids().0, |user| user.uid);
        let is_safe = fs::metadata(folder)?.is_some_and(|found| {
            let is_sticky = found.mode & 0o1000 != 0;
            [0, runner].contains(&found.uid) && (found.mode & 0o022 == 0 || is_sticky)
        });
        Ok(is_safe
            && fs::parent(folder).map_or(Ok(true), |parent| self.is_out_of_others_reach(parent))?)
    }
}
