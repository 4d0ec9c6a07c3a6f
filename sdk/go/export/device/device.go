// Package device is what the bindings of the proxy, resource and cloud worlds call.
package device

import (
	"errors"
	"unicode/utf8"

	"saltern/salt"
	"saltern/salt/export"
	"saltern/salt/internal/abi"
	"saltern/salt/internal/wire"
	devices "saltern/salt/internal/wit/salt_module_devices"
	types "saltern/salt/internal/wit/salt_module_types"
	"saltern/salt/log"
)

// Functions are the operations.
var Functions export.Table

// Driver holds the module's functions of these names. Disconnect may be nil, as may any that its world lacks.
var Driver struct {
	Discover   func(settings any) ([]salt.Device, error)
	Connect    func(device salt.Device) error
	Ping       func() error
	Grains     func() (salt.Map, error)
	Disconnect func()
}

func Describe() []devices.Operation {
	operations := make([]devices.Operation, len(Functions))
	for at, signature := range Functions.Describe() {
		operations[at] = devices.Operation{Signature: signature, IsQuery: Functions[at].IsQuery}
	}
	return operations
}

func Discover(settings string) export.Result[[]devices.Device] {
	return export.Guard(func() ([]devices.Device, error) {
		found, err := Driver.Discover(wire.Decode(settings))
		if err != nil {
			return nil, err
		}
		lowered := make([]devices.Device, len(found))
		for at, device := range found {
			if !utf8.ValidString(device.ID) {
				return nil, errors.New("a device's id is not UTF-8")
			}
			lowered[at].Id = device.ID
			if lowered[at].Settings, err = wire.Encode(device.Settings); err != nil {
				return nil, err
			}
		}
		return lowered, nil
	})
}

func Connect(device devices.Device) export.Result[abi.Unit] {
	return attempt(func() error {
		settings, _ := wire.Decode(device.Settings).(salt.Map)
		return Driver.Connect(salt.Device{ID: device.Id, Settings: settings})
	})
}

func Ping() export.Result[abi.Unit] { return attempt(Driver.Ping) }

func Grains() export.Result[string] {
	return export.Guard(func() (string, error) {
		grains, err := Driver.Grains()
		if err != nil {
			return "", err
		}
		return wire.Encode(grains)
	})
}

func Call(name string, arguments types.Arguments) export.Result[types.Reply] {
	return Functions.Call(name, arguments)
}

func Disconnect() {
	if Driver.Disconnect == nil {
		return
	}
	if result := attempt(func() error { Driver.Disconnect(); return nil }); result.Tag() == abi.ResultErr {
		log.Error(result.Err().Message)
	}
}

func attempt(work func() error) export.Result[abi.Unit] {
	return export.Guard(func() (abi.Unit, error) { return abi.Unit{}, work() })
}
