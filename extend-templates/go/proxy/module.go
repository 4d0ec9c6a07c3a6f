// Package module is the proxy module {{name}}.
//
//salt:kind proxy
package module

import "saltern/salt"

// Each connection has an instance of its own. A real driver would keep its socket here.
var lamp struct {
	id    string
	level int
}

// Connect is called first, and once.
func Connect(device salt.Device) error {
	lamp.id = device.ID
	level, err := salt.As[*int](device.Settings.Get("level"))
	if level != nil {
		lamp.level = *level
	}
	return err
}

// Ping succeeds while the device answers.
func Ping() error {
	return nil
}

// Grains describes the device.
func Grains() (salt.Map, error) {
	return salt.Map{{"model", "lamp"}, {"serial", lamp.id}}, nil
}

// Level tells how bright the lamp is.
//
//salt:query {{name}}.level
func Level() int {
	return lamp.level
}

// Dim sets how bright the lamp is.
//
//salt:operation {{name}}.dim
func Dim(
	// From 0 to 100.
	level int,
) (salt.Map, error) {
	if level < 0 || level > 100 {
		return nil, salt.Invalid("the level must be from 0 to 100")
	}
	changes := salt.Map{{"old", lamp.level}, {"new", level}}
	lamp.level = level
	return changes, nil
}
