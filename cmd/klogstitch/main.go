// Command klogstitch reads saved kube-apiserver logs: it prints their records,
// reports why the server was slow, or ships them to a back end.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"klogstitch.example/klogstitch/internal/version"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a write to a closed pipe returns EPIPE instead
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "klogstitch",
		Short: "Find out from its log why kube-apiserver was slow",
		Long: `klogstitch stitches the multi-line traces and webhook errors of kube-apiserver's
log into single records with fields such as latency_ms, etcd_key and webhook_name.

From Kubernetes 1.31 on, the server prints traces only with --vmodule=trace=2.`,
		Example: `  kubectl logs -n kube-system kube-apiserver-cp-1 | klogstitch report
  klogstitch parse apiserver.log | jq 'select(.latency_ms > 1000)'`,
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("klogstitch {{.Version}}\n")
	root.SetGlobalNormalizationFunc(underscores)
	root.AddCommand(newParseCommand(), newReportCommand(), newShipCommand())
	return root
}

// usageError is a wrong call that a command finds after its flags were read.
type usageError struct{ error }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if len(args) == 0 {
		fmt.Fprint(stderr, root.UsageString())
		return exitUsage
	}
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil || isClosedPipe(err) {
		return exitOK
	}
	if errors.Is(err, context.Canceled) && err.Error() == context.Canceled.Error() {
		err = errors.New("interrupted")
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		fmt.Fprintln(stderr, "klogstitch:", strings.TrimSuffix(line, "\n"))
	}
	if !started || errors.As(err, &usageError{}) {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

// isClosedPipe reports whether all that went wrong is that the reader of our
// output has gone. A network connection that breaks gives EPIPE too.
func isClosedPipe(err error) bool {
	var write *os.PathError
	return errors.As(err, &write) && errors.Is(write.Err, syscall.EPIPE) && !strings.Contains(err.Error(), "\n")
}
