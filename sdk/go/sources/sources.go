// Package sources reads and renders salt:// files. It needs "sources" in the manifest.
package sources

import (
	"saltern/salt"
	"saltern/salt/files"
	"saltern/salt/internal/abi"
	"saltern/salt/internal/host"
	"saltern/salt/internal/wire"
	sources "saltern/salt/internal/wit/salt_module_sources"
)

// Stat gives nil if there is no such file.
func Stat(url string) (*files.Metadata, error) { return host.Described(sources.Stat(url)) }

// Open reads a file of the file roots.
func Open(url string) (*salt.Reader, error) { return host.Opened(sources.Open(url)) }

// ListTree gives everything below a folder, at any depth, named relative to it and sorted.
func ListTree(url string) ([]files.Entry, error) { return host.Listed(sources.ListTree(url)) }

// Render renders a file with a renderer or a pipeline: "jinja" gives text, and "jinja|yaml" data.
func Render(url, renderer string, context salt.Map) (any, error) {
	return render(sources.MakeTemplateUrl(url), renderer, context)
}

// RenderText is as [Render]. The name is for error messages.
func RenderText(name, text, renderer string, context salt.Map) (any, error) {
	return render(sources.MakeTemplateText(abi.Tuple2[string, string]{F0: name, F1: text}), renderer, context)
}

func render(template sources.Template, renderer string, context salt.Map) (any, error) {
	variables, err := wire.Encode(context)
	if err != nil {
		return nil, err
	}
	rendered, err := host.Get(sources.Render(template, renderer, variables))
	if err != nil {
		return nil, err
	}
	return wire.Decode(rendered), nil
}
