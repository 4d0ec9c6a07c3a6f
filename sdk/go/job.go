package salt

import (
	"saltern/salt/internal/abi"
	"saltern/salt/internal/host"
	"saltern/salt/internal/wire"
	job "saltern/salt/internal/wit/salt_module_job"
	types "saltern/salt/internal/wit/salt_module_types"
)

// IsDryRun is true under test=True. [Change.Apply] asks for you.
func IsDryRun() bool { return job.IsDryRun() }

// Grain reads a key such as "os" or "ip4_interfaces:eth0". A missing one is null, so ask for a
// pointer or for any unless it must be there.
func Grain[T any](key string) (T, error) { return lookUp[T]("the grain", key, job.Grain(key)) }

// Pillar is as [Grain]. It needs "pillar" in the manifest.
func Pillar[T any](key string) (T, error) { return lookUp[T]("the pillar key", key, job.Pillar(key)) }

// Config is as [Grain]. It needs "config" in the manifest.
func Config[T any](key string) (T, error) { return lookUp[T]("the config key", key, job.Config(key)) }

func lookUp[T any](store, key string, result abi.Result[abi.Option[string], types.Error]) (T, error) {
	found, err := host.Get(result)
	if err != nil {
		return *new(T), err
	}
	json, ok := found.Get()
	if !ok {
		json = "null"
	}
	return decode[T](store+" '"+key+"'", json)
}

// Call calls an execution function by position: Call[bool]("service.reload", "nginx"). It needs "call".
func Call[T any](function string, positional ...any) (T, error) {
	reply, err := call(function, positional, nil)
	if err != nil {
		return *new(T), err
	}
	return decode[T]("the answer of "+function, reply.Value)
}

// CallWith is as [Call], with keywords, and gives the return code too.
func CallWith(function string, positional []any, keywords Map) (Reply, error) {
	reply, err := call(function, positional, keywords)
	if err != nil {
		return Reply{}, err
	}
	return Reply{wire.Decode(reply.Value), reply.Retcode}, nil
}

func call(function string, positional []any, keywords Map) (reply types.Reply, err error) {
	var arguments types.Arguments
	if arguments.Positional, err = wire.Encode(positional); err != nil {
		return reply, err
	}
	if arguments.Keywords, err = wire.Encode(keywords); err != nil {
		return reply, err
	}
	return host.Get(job.Call(function, arguments))
}

// Apply applies a state function, such as "file.managed". It needs "states".
func Apply(function string, arguments Map) (Outcome, error) {
	json, err := wire.Encode(arguments)
	if err != nil {
		return Outcome{Verdict: Failed}, err
	}
	outcome, err := host.Get(job.Apply(function, json))
	if err != nil {
		return Outcome{Verdict: Failed}, err
	}
	changes, _ := wire.Decode(outcome.Changes).(Map)
	extra, _ := wire.Decode(outcome.Extra).(Map)
	return Outcome{Verdict(outcome.Verdict), changes, outcome.Comment, extra}, nil
}

// HasFunction says whether an execution function exists.
func HasFunction(function string) bool { return job.HasFunction(function) }

// SendEvent needs "events". A dry run refuses it.
func SendEvent(tag string, data any) error {
	json, err := wire.Encode(data)
	if err != nil {
		return err
	}
	return host.Check(job.SendEvent(tag, json))
}
