//! Compiles a module that is written in Go.

use anyhow::{Result, bail};

use super::{Language, Project};
use crate::carried;
use crate::toolchain::Missing;

pub struct Go;

impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn main_source(&self) -> &'static str {
        "main.go"
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &["sdk/go/", "wit/"])
    }

    fn toolchain(&self, _missing: Missing) -> Result<String> {
        bail!("this release cannot build Go")
    }

    fn compile(&self, _project: &Project) -> Result<Vec<u8>> {
        bail!("this release cannot build Go")
    }
}
