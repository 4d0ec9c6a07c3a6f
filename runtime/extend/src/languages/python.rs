//! Compiles a module that is written in Python.

use anyhow::{Result, bail};

use super::{Language, Project};
use crate::carried;
use crate::toolchain::Missing;

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn main_source(&self) -> &'static str {
        "module.py"
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &["sdk/python/", "wit/"])
    }

    fn toolchain(&self, _missing: Missing) -> Result<String> {
        bail!("this release cannot build Python")
    }

    fn compile(&self, _project: &Project) -> Result<Vec<u8>> {
        bail!("this release cannot build Python")
    }
}
