//! Compiles a module that is written in Go.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use saltern_core::ModuleKind;
use saltern_core::disk::Scratch;
use wit_bindgen_core::Files;

use super::{Language, Project};
use crate::carried::{self, SDK_FOLDER, Sdk};
use crate::toolchain::{self, Missing};
use crate::{DRIVERS, component};

const PINNED: &str = "1.26.3";
/// The oldest Go 1.x that the generated bindings are for.
const OLDEST_MINOR: u32 = 25;
const HINT: &str = "install Go 1.25 or newer";

/// The import path of `sdk/go`.
const SDK: &str = "saltern/salt";
const BINDINGS: &str = "internal/wit";

pub struct Go;

impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn main_source(&self) -> &'static str {
        "module.go"
    }

    fn is_language_of(&self, project: &Project) -> bool {
        project.folder.join("go.mod").is_file()
    }

    fn check_name(&self, name: &str) -> Result<()> {
        let is_port = matches!(
            name.as_bytes(),
            [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
        );
        anyhow::ensure!(
            !is_port && !["aux", "con", "nul", "prn"].contains(&name),
            "Go refuses '{name}' in a module's path, as it is a device on Windows; choose another"
        );
        Ok(())
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        let mut sdk = carried::sdk(&["sdk/go/"]);
        add_bindings(&mut sdk)?;
        carried::lay_sdk(project.folder, &sdk)
    }

    fn toolchain(&self, missing: Missing) -> Result<String> {
        let go = Toolchain::find(missing)?;
        if missing == Missing::Install {
            go.compile_standard_library()?;
        }
        Ok(format!("{} ({})", go.version, go.program.display()))
    }

    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        let go = Toolchain::find(Missing::Install)?;
        let main = Path::new(".").join(SDK_FOLDER).join("main");
        let kinds = go.write_main(project.folder, &main)?;

        let scratch = Scratch::new()?;
        let built = scratch.path().join("module.wasm");
        let mut build = go.for_wasm(project.folder);
        build.args(["build", "-trimpath", "-buildvcs=false", "-buildmode=c-shared"]);
        // The SDK's allocator reaches into the runtime, which the linker refuses by default.
        build.args(["-ldflags=-s -buildid= -checklinkname=0", "-o"]).arg(&built).arg(main);
        toolchain::run(&mut build, HINT).context("the module does not compile")?;
        let mut core_module = fs::read(built)?;
        component::embed_worlds(&mut core_module, &kinds)?;
        Ok(core_module)
    }
}

struct Toolchain {
    program: PathBuf,
    version: String,
    build_cache: PathBuf,
}

impl Toolchain {
    /// The one on `PATH` if it is new enough, or else conda-forge's.
    fn find(missing: Missing) -> Result<Self> {
        let build_cache = toolchain::cache()?.join("go-build");
        if let Some(version) = version_on_path() {
            return Ok(Self { program: "go".into(), version, build_cache });
        }
        let folder = toolchain::installed(&format!("go-{PINNED}"), missing, |folder| {
            toolchain::conda_install(folder, &[&format!("go-nocgo={PINNED}")])
                .with_context(|| format!("there is no Go 1.{OLDEST_MINOR} or newer on PATH"))
        })?;
        Ok(Self { program: folder.join("bin/go"), version: format!("go{PINNED}"), build_cache })
    }

    fn for_this_machine(&self, folder: &Path) -> Command {
        let mut go = Command::new(&self.program);
        go.current_dir(folder).env("GOCACHE", &self.build_cache);
        go.envs([("GOTOOLCHAIN", "local"), ("GOWORK", "off"), ("CGO_ENABLED", "0")]);
        // GOROOT may be that of a Go that was too old.
        go.env_remove("GOOS").env_remove("GOARCH").env_remove("GOROOT");
        go
    }

    fn for_wasm(&self, folder: &Path) -> Command {
        let mut go = self.for_this_machine(folder);
        go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
        go
    }

    /// Go ships its library as source, and compiling it is most of a first build.
    fn compile_standard_library(&self) -> Result<()> {
        let build = ["build", "-trimpath", "fmt", "encoding/base64", "maps"];
        toolchain::run(self.for_this_machine(Path::new("/")).args(build).arg("go/parser"), HINT)?;
        toolchain::run(self.for_wasm(Path::new("/")).args(build), HINT)
    }

    /// Writes the program that exports the project's functions, and gives the kinds that it is of.
    fn write_main(&self, project: &Path, main: &Path) -> Result<Vec<ModuleKind>> {
        let template = "{{.ImportPath}}{{range .GoFiles}}\n./{{.}}{{end}}";
        let package =
            toolchain::output(self.for_wasm(project).args(["list", "-f", template]), HINT)
                .context("the module does not compile")?;
        fs::create_dir_all(project.join(main))?;
        let program = project.join(SDK_FOLDER).join("register");
        let mut build = self.for_this_machine(project);
        build.args(["build", "-trimpath", "-buildvcs=false", "-o"]).arg(&program);
        toolchain::run(build.arg(format!("{SDK}/cmd/register")), HINT)?;
        let mut register = Command::new(program);
        register.current_dir(project).arg(main.join("main.go")).args(package.lines());
        let worlds = toolchain::output(&mut register, "keep the module where programs may run")
            .context("the module does not compile")?;
        let is_listed = |kind: &ModuleKind| worlds.split(' ').any(|world| world == kind.name());
        Ok(ModuleKind::ALL.into_iter().filter(is_listed).collect())
    }
}

fn version_on_path() -> Option<String> {
    let mut go = Command::new("go");
    let printed = go.args(["env", "GOVERSION"]).env("GOTOOLCHAIN", "local").output().ok()?;
    let version = String::from_utf8(printed.stdout).ok()?.trim().to_owned();
    let minor = version.strip_prefix("go1.")?.split(|c: char| !c.is_ascii_digit()).next()?;
    (minor.parse::<u32>().ok()? >= OLDEST_MINOR).then_some(version)
}

/// Each world's exports go in `worlds/KIND`, so that a module links only its own.
fn add_bindings(sdk: &mut Sdk) -> Result<()> {
    let folder = Path::new("sdk/go");
    let (resolve, package) = component::wit()?;
    let options = wit_bindgen_go::Opts {
        format: wit_bindgen_go::Format::False,
        pkg_name: Some(format!("{SDK}/{BINDINGS}")),
        ..Default::default()
    };
    for kind in ModuleKind::ALL {
        let mut files = Files::default();
        let world = resolve.packages[package].worlds[kind.name()];
        options.build().generate(&mut resolve.clone(), world, &mut files)?;
        for (path, source) in files.iter() {
            let source = on_own_support(std::str::from_utf8(source)?);
            if path.starts_with("wit_exports/") {
                let path = folder.join("worlds").join(kind.name()).join("exports.go");
                sdk.insert(path, with_implementation(&source, kind));
            } else {
                sdk.insert(folder.join(BINDINGS).join(path), with_guards(source));
            }
        }
    }
    Ok(())
}

/// The SDK has its own support package, so that a module needs no download.
fn on_own_support(source: &str) -> String {
    let support = format!("{SDK}/internal/abi");
    (source.replace("go.bytecodealliance.org/pkg/wit/types", &support))
        .replace("go.bytecodealliance.org/pkg/wit/runtime", &support)
}

fn with_implementation(exports: &str, kind: ModuleKind) -> String {
    let expected = format!("export_salt_module_{}_functions", kind.name());
    let actual = if DRIVERS.contains(&kind) { "device" } else { kind.name() };
    exports.replace(
        &format!("\"{SDK}/{BINDINGS}/{expected}\""),
        &format!("{expected} \"{SDK}/export/{actual}\""),
    )
}

/// As generated, a host call's answer stays in memory until the module is next called, and a string
/// that is not UTF-8 traps.
fn with_guards(imports: String) -> String {
    // Only the log has no support package, and its wrapper mends text by itself.
    if !imports.contains("witRuntime") {
        return imports;
    }
    let mut guarded = String::new();
    for line in imports.replace("unsafe.StringData(", "witRuntime.Text(").lines() {
        guarded.extend([line, "\n"]);
        if line.contains("wasm_import_") && line.trim_end().ends_with("returnArea)") {
            guarded.push_str("defer runtime.KeepAlive(witRuntime.TakeReceived())\n");
        }
    }
    guarded
}
