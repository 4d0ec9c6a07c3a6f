//! The `state.*` functions: the state language, joined to this job's files, pillar and modules.

mod apply;
mod disable;
mod host;
mod lock;
pub(crate) mod orchestrate;
mod session;
mod show;

pub use self::lock::StateRun;
use crate::natives::Native;

/// A signature followed by the keywords that every function that compiles states takes.
macro_rules! with_options {
    ($start:literal) => {
        concat!(
            $start,
            ", pillar=None, saltenv=None, pillarenv=None, force=False, concurrent=False, **kwargs)"
        )
    };
}

pub(crate) const FUNCTIONS: &[Native] = &[
    Native::data(
        with_options!("state.apply(mods=None, test=None, exclude=None, queue=None"),
        "Applies the SLS files `mods`, or without them all that the top file gives this minion.",
        apply::apply,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.test(mods=None, test=None, exclude=None, queue=None"),
        "`state.apply` as a dry run.",
        apply::apply,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.sls(mods, test=None, exclude=None, queue=None"),
        "Applies SLS files, given as a list or with commas between them. Globs work.",
        apply::sls,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.sls_id(id_, mods, test=None, queue=None"),
        "Applies the states with one ID in the SLS files `mods`, and all that they require.",
        apply::sls_id,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.highstate(test=None, queue=None, exclude=None"),
        "Applies all that the top file gives this minion; with `whitelist`, only those SLS files.",
        apply::highstate,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.top(topfn, test=None, queue=None, exclude=None"),
        "`state.highstate` with the top file at the path `topfn` of the file roots.",
        apply::highstate,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.single(fun, name, test=None, queue=None"),
        "Applies one state function, such as `pkg.installed`, with the other keywords as its arguments.",
        apply::single,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.high(data, test=None, queue=None"),
        "Applies states given as data, in the form that `state.show_sls` prints.",
        apply::high,
    ),
    Native::data(
        with_options!("state.low(data, queue=None, test=None"),
        "Applies one chunk: a mapping with `state`, `fun`, `name` and the arguments.",
        apply::low,
    ),
    Native::data(
        with_options!("state.template(tem, queue=None, test=None"),
        "Applies the SLS file at the path `tem` on this machine.",
        apply::template,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.template_str(tem, queue=None, test=None"),
        "Applies `tem` as the text of an SLS file.",
        apply::template_str,
    )
    .shown_as("highstate"),
    Native::data(
        with_options!("state.show_sls(mods, test=None, queue=None"),
        "The declarations in SLS files and in all that they include.",
        show::sls,
    ),
    Native::data(
        with_options!("state.show_low_sls(mods, test=None, queue=None"),
        "The chunks of SLS files in order, before `extend`, `exclude`, `use` and `_in` take effect.",
        show::low_sls,
    ),
    Native::data(
        with_options!("state.show_highstate(queue=None, test=None"),
        "The declarations that the top file gives this minion.",
        show::highstate,
    ),
    Native::data(
        with_options!("state.show_lowstate(queue=None, test=None"),
        "The chunks that `state.highstate` would run, in order.",
        show::lowstate,
    ),
    Native::data(
        with_options!("state.show_states(queue=None, test=None"),
        "The SLS files whose states `state.highstate` would run.",
        show::states,
    ),
    Native::data(
        with_options!("state.show_top(queue=None"),
        "The SLS names that the top file gives this minion, by environment.",
        show::top,
    ),
    Native::data(
        with_options!("state.show_state_usage(queue=None"),
        "For each environment, the SLS files that the top file gives this minion, and the rest.",
        show::usage,
    ),
    Native::data(
        with_options!("state.sls_exists(mods, test=None, queue=None"),
        "Whether the SLS files exist and are well formed.",
        show::sls_exists,
    ),
    Native::data(
        with_options!("state.id_exists(ids, mods, test=None, queue=None"),
        "Whether the SLS files `mods` declare all the IDs `ids`.",
        show::id_exists,
    ),
    Native::data(
        "state.running(concurrent=False)",
        "A list that describes the state run in progress, or an empty one.",
        lock::running,
    ),
    Native::data(
        "state.disable(states)",
        "Stops SLS files, state functions or `highstate` from running until `state.enable`.",
        disable::disable,
    )
    .changing(),
    Native::data("state.enable(states)", "Undoes `state.disable`.", disable::enable).changing(),
    Native::data("state.list_disabled()", "What `state.disable` has stopped.", disable::list),
];
