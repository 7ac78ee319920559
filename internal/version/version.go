// Package version holds the version that the CLI and both plugins print.
package version

// Version is the release. The Makefile reads it here, and make VERSION=… links in another.
var Version = "1.0.0"
