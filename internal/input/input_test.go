package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/parser"
)

const log = "café au lait, a first line\n" + eventtest.TraceStart + eventtest.TraceEnd + "no newline at the end"

func read(source Source) (messages []string, err error) {
	err = Read(context.Background(), source, func(r *parser.Record) error {
		messages = append(messages, string(r.Message))
		return nil
	})
	return messages, err
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func zipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // to memory
	w.Close()
	return out.Bytes()
}

func TestEncodings(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) []byte {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().Bytes([]byte(strings.ReplaceAll(log, "\n", "\r\n")))
		return encoded
	}
	want, _ := read(Source{Stdin: strings.NewReader(log)})
	for name, content := range map[string][]byte{
		"BOM": []byte("\ufeff" + log), "gzip": zipped([]byte(log)), "two gzips": append(zipped([]byte(log[:9])), zipped([]byte(log[9:]))...),
		"PowerShell": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 without a mark": utf16(unicode.LittleEndian, unicode.IgnoreBOM), "gzipped UTF-16": zipped(utf16(unicode.LittleEndian, unicode.UseBOM)),
	} {
		for _, source := range []Source{{Names: []string{saved(t, content)}}, {Stdin: iotest.OneByteReader(bytes.NewReader(content))}} {
			if got, err := read(source); err != nil || len(got) != 3 || !slices.Equal(got, want) {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
	}
	if got, _ := read(Source{Names: []string{saved(t, []byte(strings.ReplaceAll(log, "\n", "\r")))}}); !slices.Equal(got, want) {
		t.Errorf("bare CR: %q", got)
	}
	if got, _ := read(Source{Stdin: strings.NewReader("\xff\xfe junk that is not UTF-16\n")}); len(got) != 1 || !strings.HasSuffix(got[0], "not UTF-16") {
		t.Errorf("junk that starts like a mark: %q", got)
	}
}

func TestBadFileIsNamedAndOthersAreRead(t *testing.T) {
	gz := zipped([]byte(log))
	names := []string{"missing.log", saved(t, gz[:len(gz)-4]), saved(t, []byte("LPKSHHRH\x00")), saved(t, []byte("last"))}
	got, err := read(Source{Names: names})
	for i, want := range []string{"no such file", "unexpected EOF", "this is a systemd journal"} {
		if err == nil || !strings.Contains(err.Error(), names[i]+": "+want) {
			t.Errorf("want %s for %s in %v", want, names[i], err)
		}
	}
	if len(got) != 4 || got[3] != "last" {
		t.Errorf("got %q", got)
	}
}

func TestLineLongerThanABlock(t *testing.T) {
	line := strings.Repeat("x", 3*blockSize+1)
	if got, err := read(Source{Stdin: strings.NewReader(line + "\nnext")}); err != nil || !slices.Equal(got, []string{line, "next"}) {
		t.Errorf("%d records, %v", len(got), err)
	}
}

func TestPipeGivesRecordsAtOnceAndTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		defer out.Close()
		ctx, interrupt := context.WithCancel(t.Context())
		var emitted, shown int
		done := make(chan error)
		go func() {
			source := Source{Stdin: in, Idle: func() error { shown = emitted; return nil }}
			done <- Read(ctx, source, func(*parser.Record) error { emitted++; return nil })
		}()
		step := func(text string, wait time.Duration, want int) {
			t.Helper()
			_, _ = io.WriteString(out, text) // the count shows a failure
			time.Sleep(wait)
			if synctest.Wait(); shown != want {
				t.Errorf("%d records after %q, want %d", shown, text, want)
			}
		}
		step("a\n", 0, 1)
		step(eventtest.TraceStart, time.Second, 1)
		step(eventtest.TraceEnd, 0, 2)
		step(eventtest.TraceStart, 3*time.Second, 3)
		step(eventtest.TraceStart+"half a li", 0, 3)
		interrupt()
		if err := <-done; !errors.Is(err, context.Canceled) || emitted != 5 {
			t.Errorf("%d records at the interrupt, and %v", emitted, err)
		}
	})
}

func TestInterruptEmitsWhatWaitsToBeSorted(t *testing.T) {
	const lines = 5000
	var documents, backwards strings.Builder
	for i := range lines {
		fmt.Fprintf(&documents, `{"log":"line %d","node":"a"}`+"\n", i)
		fmt.Fprintf(&backwards, "I0420 14:09:08.%06d       1 a.go:1] line\n", lines-i)
	}
	for _, text := range []string{documents.String(), backwards.String()} {
		synctest.Test(t, func(t *testing.T) {
			in, out := io.Pipe()
			defer out.Close()
			ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
			defer interrupt()
			go func() { _, _ = io.WriteString(out, text) }() // the count shows a failure
			emitted := 0
			err := Read(ctx, Source{Stdin: in}, func(*parser.Record) error { emitted++; return nil })
			if !errors.Is(err, context.DeadlineExceeded) || emitted != lines {
				t.Errorf("%.20s: %d records, %v", text, emitted, err)
			}
		})
	}
}

func TestDeepJSONIsNoExport(t *testing.T) {
	for _, line := range []string{strings.Repeat(`{"ts": `, 10_000), strings.Repeat("[", 10_000)} {
		if got, err := read(Source{Stdin: strings.NewReader(line + "\n")}); err != nil || len(got) != 1 {
			t.Errorf("%d records, %.200v", len(got), err)
		}
	}
}

func TestRedirectedStdinIsReadOnce(t *testing.T) {
	in, err := os.Open(saved(t, []byte("one\n")))
	must(err)
	defer in.Close()
	readAll(t, Source{Names: []string{StdinName, StdinName}, Stdin: in}).check(t, "twice", map[string][]string{StdinName: recordsOf(t, "one")})
}

func TestInterruptOfAQuietPipeEndsFollowing(t *testing.T) {
	for pause, want := range map[time.Duration]bool{idleCheck / 2: false, 2 * idleCheck: true} {
		synctest.Test(t, func(t *testing.T) {
			in, out := io.Pipe()
			defer out.Close()
			ctx, interrupt := context.WithCancel(t.Context())
			go func() {
				time.Sleep(time.Second)
				_, _ = io.WriteString(out, "a\n") // the pause counts from here
				time.AfterFunc(pause, interrupt)
			}()
			err := Read(ctx, Source{Stdin: in}, func(*parser.Record) error { return nil })
			if !errors.Is(err, context.Canceled) || errors.Is(err, ErrFollowed) != want {
				t.Errorf("after %v: %v", pause, err)
			}
		})
	}
}
