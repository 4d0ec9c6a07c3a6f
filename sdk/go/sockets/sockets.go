// Package sockets speaks TCP and UDP. A host needs "connect" in the manifest.
package sockets

import (
	"time"

	"saltern/salt/internal/host"
	sockets "saltern/salt/internal/wit/salt_module_sockets"
)

// Connection is an io.ReadWriteCloser. Over UDP, each read and write is one datagram.
type Connection struct{ handle *sockets.Connection }

// TCP connects. The timeout is for that and for each later call.
func TCP(hostName string, port uint16, timeout time.Duration) (*Connection, error) {
	return connect(sockets.ProtocolTcp, hostName, port, timeout)
}

// UDP is as [TCP].
func UDP(hostName string, port uint16, timeout time.Duration) (*Connection, error) {
	return connect(sockets.ProtocolUdp, hostName, port, timeout)
}

func connect(protocol sockets.Protocol, hostName string, port uint16, timeout time.Duration) (*Connection, error) {
	handle, err := host.Get(sockets.Connect(protocol, hostName, port, timeout.Seconds()))
	if err != nil {
		return nil, err
	}
	return &Connection{handle}, nil
}

func (c *Connection) Read(buffer []byte) (int, error) { return host.Fill(buffer, c.handle.Receive) }

// Write is refused in a dry run.
func (c *Connection) Write(bytes []byte) (int, error) {
	if err := host.Check(c.handle.Send(bytes)); err != nil {
		return 0, err
	}
	return len(bytes), nil
}

func (c *Connection) Close() error {
	c.handle.Drop()
	return nil
}

// Resolve gives the IP addresses of a name.
func Resolve(hostName string) ([]string, error) { return host.Get(sockets.Resolve(hostName)) }

// InterfaceAddress is one of the machine's own.
type InterfaceAddress struct {
	// The network interface, such as eth0.
	Name         string
	Address      string
	PrefixLength uint8
	// Empty if there is none.
	Broadcast string
}

// LocalAddresses gives the machine's own IP addresses.
func LocalAddresses() ([]InterfaceAddress, error) {
	addresses, err := host.Get(sockets.LocalAddresses())
	return host.Each(addresses, func(a sockets.InterfaceAddress) InterfaceAddress {
		return InterfaceAddress{a.Name, a.Address, a.PrefixLength, a.Broadcast.Some()}
	}), err
}
