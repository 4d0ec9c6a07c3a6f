//! Compiles a module that is written in JavaScript.

use anyhow::{Result, bail};

use super::{Language, Project};
use crate::carried;
use crate::toolchain::Missing;

pub struct Js;

impl Language for Js {
    fn name(&self) -> &'static str {
        "js"
    }

    fn main_source(&self) -> &'static str {
        "module.js"
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &["sdk/js/", "wit/"])
    }

    fn toolchain(&self, _missing: Missing) -> Result<String> {
        bail!("this release cannot build JavaScript")
    }

    fn compile(&self, _project: &Project) -> Result<Vec<u8>> {
        bail!("this release cannot build JavaScript")
    }
}
