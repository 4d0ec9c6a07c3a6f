//! The config keys that rendering reads.

use std::path::PathBuf;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use saltern_core::{Diagnostic, suggest};
use saltern_value::{Map, Value};

use crate::Guard;

const JINJA_OPTIONS: [&str; 12] = [
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "line_statement_prefix",
    "line_comment_prefix",
    "trim_blocks",
    "lstrip_blocks",
    "newline_sequence",
    "keep_trailing_newline",
];

pub struct Options {
    pub pipeline: String,
    pub for_files: Syntax,
    pub for_sls: Syntax,
    pub gpg_keydir: PathBuf,
    allowed: Value,
    refused: Value,
}

impl Options {
    pub fn read(config: &Map) -> Result<Self, Diagnostic> {
        let text = |key| config[key].as_str().filter(|text| !text.is_empty());
        let config_dir = PathBuf::from(text("config_dir").unwrap_or("/etc/salt"));
        Ok(Self {
            pipeline: text("renderer").unwrap_or("jinja|yaml").to_owned(),
            for_files: Syntax::read(config, "jinja_env")?,
            for_sls: Syntax::read(config, "jinja_sls_env")?,
            gpg_keydir: text("gpg_keydir")
                .map_or_else(|| config_dir.join("gpgkeys"), PathBuf::from),
            allowed: config["renderer_whitelist"].clone(),
            refused: config["renderer_blacklist"].clone(),
        })
    }

    pub fn permits(&self, renderer: &str) -> bool {
        let is_in = |names: &Value| names.one_or_many().iter().any(|name| name == renderer);
        !is_in(&self.refused) && (!self.allowed.is_truthy() || is_in(&self.allowed))
    }
}

#[derive(Clone)]
pub struct Syntax {
    pub lexer: SyntaxConfig,
    pub newline: String,
    pub allow_undefined: bool,
    pub guard: Option<Arc<Guard>>,
}

impl Syntax {
    fn read(config: &Map, key: &str) -> Result<Self, Diagnostic> {
        let given = config[key].as_map().into_iter().flatten();
        let options: Map =
            given.map(|(name, value)| (name.to_string().to_lowercase(), value.clone())).collect();
        for name in options
            .keys()
            .map(Value::to_string)
            .filter(|name| !JINJA_OPTIONS.contains(&name.as_str()))
        {
            let hint = suggest::did_you_mean(&name, JINJA_OPTIONS).unwrap_or_default();
            tracing::warn!("{key} has no option '{name}'. {hint}");
        }
        let text = |name, default: &str| options[name].as_str().unwrap_or(default).to_owned();
        let flag = |name| options[name].is_truthy() || config[&format!("jinja_{name}")].is_truthy();
        let mut lexer = SyntaxConfig::builder();
        lexer
            .block_delimiters(text("block_start_string", "{%"), text("block_end_string", "%}"))
            .variable_delimiters(
                text("variable_start_string", "{{"),
                text("variable_end_string", "}}"),
            )
            .comment_delimiters(
                text("comment_start_string", "{#"),
                text("comment_end_string", "#}"),
            )
            .line_statement_prefix(text("line_statement_prefix", ""))
            .line_comment_prefix(text("line_comment_prefix", ""))
            .trim_blocks(flag("trim_blocks"))
            .lstrip_blocks(flag("lstrip_blocks"))
            .keep_trailing_newline(options["keep_trailing_newline"].is_truthy());
        let newline = text("newline_sequence", "\n");
        if !["\n", "\r\n", "\r"].contains(&newline.as_str()) {
            return Err(Diagnostic::new(format!(
                r#"{key}: newline_sequence must be "\n", "\r\n" or "\r""#
            ))
            .hint("write it in double quotes, where YAML reads escapes"));
        }
        Ok(Self {
            lexer: lexer.build().map_err(|why| Diagnostic::new(format!("{key}: {why}")))?,
            newline,
            allow_undefined: config["allow_undefined"].is_truthy(),
            guard: None,
        })
    }

    /// Whether rendering would give the text back unchanged.
    pub fn leaves_alone(&self, text: &str) -> bool {
        let lexer = &self.lexer;
        let openings = [
            lexer.block_delimiters().0,
            lexer.variable_delimiters().0,
            lexer.comment_delimiters().0,
            "\r",
        ];
        let mut marks = openings
            .into_iter()
            .chain(lexer.line_statement_prefix())
            .chain(lexer.line_comment_prefix());
        self.newline == "\n"
            && !lexer.keep_trailing_newline()
            && !marks.any(|mark| text.contains(mark))
    }
}
