//! Compiles a module that is written in JavaScript or TypeScript, by running `sdk/js/build`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;
use saltern_core::disk::Scratch;

use super::{Language, Project};
use crate::carried::{self, SDK_FOLDER};
use crate::kind_word;
use crate::toolchain::{self, Missing};

/// Its name changes with the versions in `sdk/js/toolchain`.
const TOOLCHAIN: &str = "componentize-qjs-0.5.0-typescript-5.9.3-esbuild-0.28.2";
const OLDEST_NODE: u32 = 18;
const NODE_HINT: &str = "install Node.js 18 or later, with npm (nodejs and npm on Debian)";

pub struct Js;

impl Language for Js {
    fn name(&self) -> &'static str {
        "js"
    }

    fn main_source(&self) -> &'static str {
        "module.js"
    }

    fn source_of(&self, kind: ModuleKind) -> String {
        format!("{}.js", kind_word(kind))
    }

    fn is_language_of(&self, project: &Project) -> bool {
        ModuleKind::ALL.map(kind_word).iter().any(|kind| {
            ["js", "ts"].iter().any(|end| project.folder.join(kind).with_extension(end).is_file())
        })
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &carried::sdk(&["sdk/js/", "wit/"]))
    }

    fn toolchain(&self, missing: Missing) -> Result<String> {
        let node = node_version()?;
        packages(missing)?;
        Ok(format!("Node.js {node}, {TOOLCHAIN}"))
    }

    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        node_version()?;
        let scratch = Scratch::new()?;
        let mut node = Command::new("node");
        node.arg(project.folder.join(SDK_FOLDER).join("sdk/js/build/main.mjs"));
        node.arg(packages(Missing::Install)?).arg(scratch.path()).current_dir(project.folder);
        toolchain::run(&mut node, NODE_HINT).context("the module does not compile")?;
        Ok(fs::read(scratch.path().join("module.wasm"))?)
    }
}

fn node_version() -> Result<String> {
    let printed = toolchain::output(Command::new("node").arg("--version"), NODE_HINT)?;
    let version = printed.trim_start_matches('v');
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    ensure!(major >= Some(OLDEST_NODE), "Node.js {version} is too old\nhint: {NODE_HINT}");
    Ok(version.into())
}

/// The lock file pins each package by its hash, and no package's install script runs.
fn packages(missing: Missing) -> Result<PathBuf> {
    toolchain::installed(TOOLCHAIN, missing, |folder| {
        carried::below("sdk/js/toolchain/")
            .try_for_each(|(path, text)| carried::write(&folder.join(path), text))?;
        let mut npm = Command::new("npm");
        npm.args(["ci", "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]);
        toolchain::run(npm.arg("--loglevel=error").current_dir(folder), NODE_HINT)
    })
}
