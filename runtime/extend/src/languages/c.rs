//! Compiles a module that is written in C.

use anyhow::{Result, bail};

use super::{Language, Project};
use crate::carried;
use crate::toolchain::Missing;

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn main_source(&self) -> &'static str {
        "module.c"
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &["sdk/c/", "wit/"])
    }

    fn toolchain(&self, _missing: Missing) -> Result<String> {
        bail!("this release cannot build C")
    }

    fn compile(&self, _project: &Project) -> Result<Vec<u8>> {
        bail!("this release cannot build C")
    }
}
