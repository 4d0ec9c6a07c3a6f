//! The entry points, and the pipelines of `#!` lines.

use std::sync::{Arc, OnceLock};

use saltern_core::{CallError, Diagnostic, Template};
use saltern_value::{Map, Value, json, map};
use saltern_yaml::MAX_VALUES;

use crate::jinja::Survey;
use crate::jinja::{Document, Jinja, Rendered, below_root};
use crate::options::{Options, Syntax};
use crate::{Guard, Host, Live, PythonTemplate, Secrets, gpg, stateconf, stateconf_options};

/// One thing to render.
pub struct Request {
    pub template: Template,
    pub saltenv: String,
    /// The dotted name of the state or pillar file. With it come `tpldir`, `slspath` and their
    /// kin, and `jinja_sls_env` in place of `jinja_env`. `None` for a file's template.
    pub sls: Option<String>,
    /// A mapping of further variables, or null. They hide the usual ones.
    pub context: Live,
}

/// The renderers of one job, with the templates it has compiled. Renders may nest and overlap.
pub struct Renderer {
    options: Options,
    compiled: Arc<Compiled>,
    overrides: stateconf::Overrides,
    secrets: Secrets,
}

/// Compiled templates, known by their whole text. They hold nothing of any render.
#[derive(Default)]
pub struct Compiled {
    for_files: OnceLock<Jinja>,
    for_sls: OnceLock<Jinja>,
}

#[derive(Clone, Copy)]
enum Step {
    Jinja,
    Yaml,
    Json,
    Gpg,
    Python,
    Stateconf(stateconf_options::Options),
}

/// What one step of a pipeline hands to the next.
enum Product<'r> {
    Text(Rendered<'r>),
    Data(Value),
}

impl Renderer {
    /// Reads `renderer`, `jinja_env`, `jinja_sls_env`, `gpg_keydir` and their kin from the
    /// minion's or master's config. This is cheap: nothing is set up before the first render.
    pub fn new(config: &Map) -> Result<Self, Diagnostic> {
        Self::sharing(config, Arc::default())
    }

    /// As [`Self::new`], with the templates of other renderers that have the same config.
    pub fn sharing(config: &Map, compiled: Arc<Compiled>) -> Result<Self, Diagnostic> {
        Ok(Self {
            options: Options::read(config)?,
            compiled,
            overrides: Default::default(),
            secrets: Secrets::default(),
        })
    }

    /// What this renderer has decrypted.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Renders with Jinja alone, as `template: jinja` does. A `#!` line is ordinary text.
    pub fn text(&self, request: &Request, host: Arc<dyn Host>) -> Result<String, Diagnostic> {
        let document = open(request, &*host)?;
        Ok(self.jinja(request).render(document, request, host, false)?.text)
    }

    /// Runs the file as Python, as `template: py` does. A `#!` line is a comment.
    pub fn python_text(&self, request: &Request, host: &dyn Host) -> Result<String, Diagnostic> {
        let document = open(request, host)?;
        self.steps("py").map_err(|fault| fault.at(document.location(None)))?;
        match run_python(&document.text, &document, request, host)? {
            Value::Str(text) => Ok(text),
            other => Err(Diagnostic::new(format!("run() returned {}, not text", other.kind()))
                .at(document.location(None))),
        }
    }

    /// Renders through the pipeline of the template's `#!` line; without one through `pipeline`
    /// (such as `jinja|yaml`), or else the config's `renderer`. An empty file is an empty mapping,
    /// and a pipeline that ends in text gives text.
    pub fn data(
        &self,
        request: &Request,
        pipeline: Option<&str>,
        host: Arc<dyn Host>,
    ) -> Result<Value, Diagnostic> {
        let document = open(request, &*host)?.without_byte_order_mark();
        if document.text.trim().is_empty() {
            return Ok(Map::new().into());
        }
        let steps = self.steps_of(&document, pipeline)?;
        let mut product = Product::Text(Rendered::verbatim(document.clone()));
        for step in steps {
            let was_secret = matches!(&product, Product::Text(text) if text.is_secret());
            product = self.apply(step, product, &document, request, &host)?;
            if was_secret && let Product::Data(data) = &product {
                self.secrets.remember(data);
            }
        }
        Ok(product.into_value())
    }

    /// As [`Self::data`], for a template whose variables hold text that others sent. The result
    /// has tokens in it, for [`Guard::fill`].
    pub fn guarded_data(
        &self,
        request: &Request,
        guard: &Arc<Guard>,
        host: Arc<dyn Host>,
    ) -> Result<Value, Diagnostic> {
        let document = open(request, &*host)?.without_byte_order_mark();
        let jinja =
            Jinja::new(Syntax { guard: Some(guard.clone()), ..self.options.for_files.clone() });
        let mut product = Product::Text(Rendered::verbatim(document.clone()));
        for step in self.steps_of(&document, None)? {
            product = match (step, product) {
                (Step::Jinja, Product::Text(input)) if !input.is_secret() => {
                    let source = Document { text: input.text.into(), ..document.clone() };
                    Product::Text(jinja.render(source, request, host.clone(), true)?)
                }
                // A token is no JSON, and YAML reads all else that is.
                (Step::Yaml | Step::Json, Product::Text(input)) => {
                    Product::Data(guard.load(&input.text).map_err(|fault| {
                        let message = format!("invalid YAML: {}", fault.message);
                        // The hint would show the line with its tokens.
                        Diagnostic { hint: None, ..input.fault(message, fault.line, fault.column) }
                    })?)
                }
                (Step::Stateconf(_), _) | (Step::Jinja, Product::Text(_)) => {
                    return Err(Diagnostic::new("this pipeline cannot keep event data as data")
                        .hint("do without stateconf, and put gpg last")
                        .at(document.location(None)));
                }
                (step, product) => {
                    if let Step::Python = step {
                        guard.lose_track();
                    }
                    self.apply(step, product, &document, request, &host)?
                }
            };
        }
        Ok(product.into_value())
    }

    /// Reads a Jinja template, all its branches, and runs nothing of it.
    pub fn survey(&self, text: &str, is_sls: bool) -> Result<Survey, Diagnostic> {
        let syntax = if is_sls { &self.options.for_sls } else { &self.options.for_files };
        let jinja = if is_sls { &self.compiled.for_sls } else { &self.compiled.for_files };
        jinja.get_or_init(|| Jinja::new(syntax.clone())).survey(unnamed(text))
    }

    /// The renderers that [`Self::data`] would put a text through.
    pub fn pipeline(&self, text: &str, pipeline: Option<&str>) -> Result<Vec<&str>, Diagnostic> {
        let name = |step| match step {
            Step::Jinja => "jinja",
            Step::Yaml => "yaml",
            Step::Json => "json",
            Step::Gpg => "gpg",
            Step::Python => "py",
            Step::Stateconf(_) => "stateconf",
        };
        Ok(self.steps_of(&unnamed(text), pipeline)?.into_iter().map(name).collect())
    }

    fn steps_of(
        &self,
        document: &Document,
        pipeline: Option<&str>,
    ) -> Result<Vec<Step>, Diagnostic> {
        let first_line = document.text.split(['\r', '\n']).next().unwrap_or_default();
        let shebang = first_line.strip_prefix("#!").filter(|rest| !rest.starts_with('/'));
        let steps = self.steps(shebang.or(pipeline).unwrap_or(&self.options.pipeline));
        steps.map_err(|fault| fault.at(document.location(shebang.map(|_| 1))))
    }

    fn jinja(&self, request: &Request) -> &Jinja {
        let Compiled { for_files, for_sls } = &*self.compiled;
        match request.sls.as_deref() {
            None | Some("") => for_files.get_or_init(|| Jinja::new(self.options.for_files.clone())),
            Some(_) => for_sls.get_or_init(|| Jinja::new(self.options.for_sls.clone())),
        }
    }

    fn steps(&self, pipeline: &str) -> Result<Vec<Step>, Diagnostic> {
        let pipeline = match pipeline.trim() {
            "yaml_jinja" => "jinja|yaml",
            "json_jinja" => "jinja|json",
            other => other,
        };
        let step = |name: &str| match name {
            _ if !self.options.permits(name.split(' ').next().unwrap_or(name)) => {
                Err(Diagnostic::new(format!("the renderer '{name}' is not allowed"))
                    .hint("see renderer_whitelist and renderer_blacklist in the config"))
            }
            "jinja" => Ok(Step::Jinja),
            "yaml" => Ok(Step::Yaml),
            "json" => Ok(Step::Json),
            "gpg" => Ok(Step::Gpg),
            "py" => Ok(Step::Python),
            _ => stateconf_options::Options::parse(name).map(Step::Stateconf).ok_or_else(|| {
                Diagnostic::new(format!("the renderer '{name}' is not supported"))
                    .hint("the renderers are jinja, yaml, json, py, gpg and stateconf [-Gos]")
            }),
        };
        pipeline.split('|').map(str::trim).map(step).collect()
    }

    fn apply<'r>(
        &'r self,
        step: Step,
        input: Product<'r>,
        document: &Document,
        request: &Request,
        host: &Arc<dyn Host>,
    ) -> Result<Product<'r>, Diagnostic> {
        let in_file = |fault: Diagnostic| fault.at(document.location(None));
        match (step, input) {
            // A module that could decrypt would read any secret.
            (Step::Gpg, _) if request.sls.is_none() => Err(in_file(Diagnostic::new(
                "only state and pillar files may use the gpg renderer",
            ))),
            (Step::Gpg, input) => {
                let mut value = input.into_value();
                gpg::decrypt(&mut value, "", &self.options.gpg_keydir, &self.secrets)
                    .map_err(in_file)?;
                Ok(match value {
                    Value::Str(text) => {
                        Product::Text(Rendered::secret(text, document.location(None)))
                    }
                    data => Product::Data(data),
                })
            }
            (_, Product::Data(_)) => {
                Err(in_file(Diagnostic::new("only gpg can follow yaml or json in a pipeline")))
            }
            (Step::Jinja, Product::Text(input)) => {
                let is_secret = input.is_secret();
                let source = Document { text: input.text.into(), ..document.clone() };
                match self.jinja(request).render(source, request, host.clone(), true) {
                    Ok(output) if is_secret => {
                        Ok(Product::Text(Rendered::secret(output.text, document.location(None))))
                    }
                    Err(mut fault) if is_secret => {
                        fault.location.iter_mut().for_each(|location| location.source = None);
                        Err(Diagnostic { hint: None, ..fault })
                    }
                    result => result.map(Product::Text),
                }
            }
            (Step::Yaml, Product::Text(input)) => match saltern_yaml::load(&input.text) {
                Ok(data) => {
                    Ok(Product::Data(if data.is_truthy() { data } else { Map::new().into() }))
                }
                Err(fault) => Err(input.fault(
                    format!("invalid YAML: {}", fault.message),
                    fault.line,
                    fault.column,
                )),
            },
            (Step::Python, Product::Text(input)) if input.is_secret() => {
                Err(in_file(Diagnostic::new("py cannot follow gpg in a pipeline")))
            }
            (Step::Python, Product::Text(input)) => {
                Ok(match run_python(&input.text, document, request, &**host)? {
                    Value::Null => Product::Data(Map::new().into()),
                    Value::Str(text) => Product::Text(Rendered::verbatim(Document {
                        text: text.into(),
                        ..document.clone()
                    })),
                    data => Product::Data(data),
                })
            }
            (Step::Json, Product::Text(input)) => read_json(&input).map(Product::Data),
            (Step::Stateconf(options), Product::Text(input)) => {
                self.stateconf(input, options, document, request, host).map(Product::Data)
            }
        }
    }

    /// Jinja and YAML, run on the settings part first so that the whole file can use its values.
    fn stateconf(
        &self,
        input: Rendered,
        options: stateconf_options::Options,
        document: &Document,
        request: &Request,
        host: &Arc<dyn Host>,
    ) -> Result<Value, Diagnostic> {
        let sls = request.sls.as_deref().unwrap_or_default();
        let context = Live::from_iter(request.context.entries());
        context.insert(
            "sls_dir",
            sls.rsplit_once('.').map_or(sls, |(folder, _)| folder).replace('.', "/"),
        );
        let (template, saltenv) = (Template::Source(String::new()), request.saltenv.clone());
        let request = Request { template, saltenv, sls: Some(sls.to_owned()), context };
        let states = |text: &str| {
            let text = match input.is_secret() {
                true => Rendered::secret(text.to_owned(), document.location(None)),
                false => Rendered::verbatim(Document { text: text.into(), ..document.clone() }),
            };
            let text = self.apply(Step::Jinja, Product::Text(text), document, &request, host)?;
            self.apply(Step::Yaml, text, document, &request, host).map(Product::into_value)
        };
        let in_file = |fault: Diagnostic| fault.at(document.location(None));
        if let Some(part) = stateconf::settings_part(&input.text) {
            self.overrides.add_variables(states(part)?, sls, &request.context).map_err(in_file)?;
        }
        self.overrides.finish(states(&input.text)?, sls, options).map_err(in_file)
    }
}

impl Product<'_> {
    fn into_value(self) -> Value {
        match self {
            Self::Text(rendered) => Value::Str(rendered.text),
            Self::Data(data) => data,
        }
    }
}

fn unnamed(text: &str) -> Document {
    Document { name: "".into(), path: None, text: text.into() }.without_byte_order_mark()
}

fn open(request: &Request, host: &dyn Host) -> Result<Document, Diagnostic> {
    let path = match &request.template {
        Template::Source(path) => path,
        Template::Text { name, text } => {
            return Ok(Document {
                name: name.as_str().into(),
                path: None,
                text: text.as_str().into(),
            });
        }
    };
    let (saltenv, name) = (&request.saltenv, host.display_name(&request.saltenv, path));
    let missing =
        || Diagnostic::new(format!("{name} was not found in the environment '{saltenv}'"));
    let path = below_root(path).ok_or_else(missing)?;
    let text = host.load(saltenv, &path).map_err(Diagnostic::new)?.ok_or_else(missing)?;
    Ok(Document { name: name.into(), path: Some(path.into()), text })
}

fn run_python(
    text: &str,
    document: &Document,
    request: &Request,
    host: &dyn Host,
) -> Result<Value, Diagnostic> {
    let run = || {
        let mut variables = map! { "saltenv" => &request.saltenv };
        variables.extend(request.sls.as_ref().map(|sls| (Value::from("sls"), Value::from(sls))));
        if let Value::Map(given) = request.context.to_value()? {
            variables.insert("context", given.clone());
            variables.extend(given);
        }
        let (name, path, saltenv) = (&*document.name, document.path.as_deref(), &*request.saltenv);
        host.run_python(PythonTemplate { name, path, saltenv, text, variables })
    };
    // The place goes before a hint, whose last lines may be for pasting.
    let fault = |error: CallError| match error.message.rsplit_once("\nhint: ") {
        Some((cause, hint)) => Diagnostic::new(cause).hint(hint),
        None => Diagnostic::new(error),
    };
    run().map_err(|error| fault(error).at(document.location(None)))
}

fn read_json(input: &Rendered) -> Result<Value, Diagnostic> {
    // The `#!` line goes, but not its newline, so the lines keep their numbers.
    let start = if input.text.starts_with("#!") {
        input.text.find(['\r', '\n']).unwrap_or(input.text.len())
    } else {
        0
    };
    match &input.text[start..] {
        blank if blank.trim().is_empty() => Ok(Map::new().into()),
        text => {
            parse_json(text).map_err(|(message, line, column)| input.fault(message, line, column))
        }
    }
}

/// Fails with a message, a line and a column. It takes no more values than YAML would.
pub(crate) fn parse_json(text: &str) -> Result<Value, (String, usize, usize)> {
    if text.len() > MAX_VALUES && count_json_values(text) > MAX_VALUES {
        let message = format!("invalid JSON: the document has more than {MAX_VALUES} values");
        return Err((message, 1, 1));
    }
    json::parse(text).map_err(|fault| {
        let message = fault.to_string();
        let cause = match message.split(" at line ").next().unwrap_or_default() {
            "recursion limit exceeded" => "lists and mappings nest more than 127 deep",
            cause => cause,
        };
        (format!("invalid JSON: {cause}"), fault.line(), fault.column())
    })
}

/// Each but the first follows a bracket, a comma or a colon.
fn count_json_values(text: &str) -> usize {
    let (mut bytes, mut in_string, mut count) = (text.bytes(), false, 1);
    while count <= MAX_VALUES
        && let Some(byte) = bytes.next()
    {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' | b',' | b':' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}
