// Package log writes to the minion's or master's log.
package log

import (
	"strings"

	log "saltern/salt/internal/wit/salt_module_log"
)

func Trace(message string)   { write(log.LevelTrace, message) }
func Debug(message string)   { write(log.LevelDebug, message) }
func Info(message string)    { write(log.LevelInfo, message) }
func Warning(message string) { write(log.LevelWarning, message) }
func Error(message string)   { write(log.LevelError, message) }

// ExplainCrash says why the module is about to exit, for the error that the user sees. A panic in a
// Salt function needs none.
func ExplainCrash(reason string) { log.ExplainCrash(strings.ToValidUTF8(reason, "\uFFFD")) }

func write(level log.Level, message string) {
	log.Write(level, strings.ToValidUTF8(message, "\uFFFD"))
}
