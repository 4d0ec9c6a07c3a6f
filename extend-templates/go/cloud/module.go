// Package module is the cloud module {{name}}. Each exported function but Connect is an operation.
//
//salt:kind cloud
package module

import (
	"cmp"
	"errors"

	"saltern/salt"
)

type machine struct {
	ID, Image, Size, State string
	PrivateIPs, PublicIPs  []string
}

// Each connection has an instance of its own. A real driver would keep its endpoint and credentials here.
var (
	location string
	machines = map[string]machine{}
)

// Connect is called first, and once.
func Connect(provider salt.Device) error {
	given, _ := provider.Settings.Get("location").(string)
	location = cmp.Or(given, "here")
	return nil
}

// ListNodes lists the machines by name.
//
//salt:query
func ListNodes() map[string]machine {
	return machines
}

// AvailImages lists what a profile's image may be.
//
//salt:query
func AvailImages() salt.Map {
	return salt.Map{{"debian", salt.Map{{"id", "debian"}}}}
}

// AvailSizes lists what a profile's size may be.
//
//salt:query
func AvailSizes() salt.Map {
	return salt.Map{{"small", salt.Map{{"id", "small"}}}}
}

// AvailLocations lists what the location may be.
//
//salt:query
func AvailLocations() salt.Map {
	return salt.Map{{location, salt.Map{{"id", location}}}}
}

// Create asks for a machine, and returns it without waiting for it to start.
func Create(
	name string,
	// The same when a request is repeated.
	token string,
	// The machine's profile, over its provider's config.
	settings salt.Map,
) (*machine, error) {
	if known, exists := machines[name]; exists {
		if known.ID != token {
			return nil, errors.New(name + " already exists")
		}
		return &known, nil
	}
	if settings.Get("image") != "debian" {
		// This kind of error tells salt-cloud that nothing was created.
		return nil, salt.Invalid("the image must be debian")
	}
	created := machine{ID: token, Image: "debian", Size: "small", State: "running"}
	if address, ok := settings.Get("ssh_host").(string); ok {
		created.PublicIPs = []string{address}
	}
	machines[name] = created
	return &created, nil
}

// Destroy destroys a machine.
func Destroy(name string) (bool, error) {
	if _, exists := machines[name]; !exists {
		return false, errors.New("there is no machine " + name)
	}
	delete(machines, name)
	return true, nil
}
