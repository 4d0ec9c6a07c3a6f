//! Firewall rules, chains and policies, through the iptables programs.

mod dump;
mod firewall;
mod functions;
mod rule;
mod rule_states;
mod states;

salt::execution_module!(
    functions::append,
    functions::build_rule,
    functions::check,
    functions::check_chain,
    functions::delete,
    functions::delete_chain,
    functions::flush,
    functions::get_policy,
    functions::get_rules,
    functions::get_saved_policy,
    functions::get_saved_rules,
    functions::insert,
    functions::new_chain,
    functions::save,
    functions::set_policy,
    functions::version
);
salt::state_module!(
    rule_states::append,
    states::chain_absent,
    states::chain_present,
    rule_states::delete,
    states::flush,
    rule_states::insert,
    states::set_policy
);
