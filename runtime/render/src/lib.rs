//! Jinja and renderer pipelines as Salt runs them
