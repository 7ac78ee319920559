// The plugin's messages. The Go interface has no way into Fluent Bit's log, so
// they go to the same stderr in the same form.

package main

import (
	"fmt"
	"os"
	"time"
)

// stderrLog is the name of an instance.
type stderrLog string

func (l stderrLog) Info(message string)  { l.print(" info", message) }
func (l stderrLog) Warn(message string)  { l.print(" warn", message) }
func (l stderrLog) Error(message string) { l.print("error", message) }

func (l stderrLog) print(level, message string) {
	fmt.Fprintf(os.Stderr, "[%s] [%s] [output:klogstitch:%s] %s\n", time.Now().Format("2006/01/02 15:04:05"), level, l, message)
}
