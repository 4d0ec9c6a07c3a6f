// Package system has the machine's time, randomness and hashes.
package system

import (
	"time"

	"saltern/salt/internal/host"
	system "saltern/salt/internal/wit/salt_module_system"
)

// Now is in UTC.
func Now() time.Time { return host.Time(system.Now()) }

// FormatTime formats as C's strftime does, in the machine's time zone or in UTC.
func FormatTime(moment time.Time, format string, utc bool) (string, error) {
	return host.Get(system.FormatTime(host.Seconds(moment), format, utc))
}

// Sleep stops every goroutine.
func Sleep(duration time.Duration) error { return host.Check(system.Sleep(duration.Seconds())) }

// RandomBytes are fit for secrets.
func RandomBytes(count uint16) []byte { return system.RandomBytes(count) }

// Digest gives lower-case hexadecimal of md5, sha1, sha224, sha256, sha384 or sha512.
func Digest(algorithm string, bytes []byte) (string, error) {
	return host.Get(system.Digest(algorithm, bytes))
}
