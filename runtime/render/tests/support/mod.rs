//! A host over files in memory, with a pillar and a few functions.

use std::collections::HashMap;
use std::sync::Arc;

use saltern_core::{CallError, ErrorKind, Scope, Store, Template};
use saltern_render::{Host, Live, LiveArguments, Renderer, Request};

pub struct TestHost {
    files: HashMap<String, Arc<str>>,
    pillar: Live,
}

impl TestHost {
    pub fn new<'f>(files: impl IntoIterator<Item = (&'f str, &'f str)>) -> Arc<Self> {
        let files = files.into_iter().map(|(path, text)| (path.to_owned(), text.into())).collect();
        let pillar = saltern_yaml::load("{app: {port: 80, users: [ada, bob]}}").unwrap().into();
        Arc::new(Self { files, pillar })
    }
}

impl Host for TestHost {
    fn load(&self, _: &str, path: &str) -> Result<Option<Arc<str>>, CallError> {
        Ok(self.files.get(path).cloned())
    }

    fn call(&self, function: &str, arguments: LiveArguments) -> Result<Live, CallError> {
        match function {
            "test.echo" => Ok(arguments.to_arguments()?.positional[0].clone().into()),
            "pillar.get" => {
                let found = self.pillar.traverse(&arguments.positional[0].to_string(), ":");
                let by_name = arguments.keywords.first().map(|(_, default)| default);
                Ok(found.or(arguments.positional.get(1).or(by_name).cloned()).unwrap_or("".into()))
            }
            _ => {
                Err(CallError::new(ErrorKind::NotFound, format!("'{function}' is not available.")))
            }
        }
    }

    fn has_function(&self, function: &str) -> bool {
        ["test.echo", "pillar.get"].contains(&function)
    }

    fn store(&self, store: Store) -> Result<Live, CallError> {
        Ok(if store == Store::Pillar {
            self.pillar.clone()
        } else {
            Live::from_iter([("id", "web1")])
        })
    }
}

/// The state file `app`, which is `app/init.sls`.
pub fn request() -> Request {
    let template = Template::Source("app/init.sls".into());
    Request { template, saltenv: "base".into(), sls: Some("app".into()), context: Live::null() }
}

pub fn renderer(config: &str) -> Renderer {
    let config = saltern_yaml::load(config).unwrap();
    Renderer::new(&config.as_map().cloned().unwrap_or_default()).unwrap()
}

/// Runs a test on a stack of the size that jobs have.
pub fn on_job_thread(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(Scope::STACK_BYTES).spawn(test).unwrap().join().unwrap();
}
