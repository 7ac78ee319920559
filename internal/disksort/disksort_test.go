package disksort

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// shuffled returns a sorter that was given the numbers below count.
func shuffled(count int) *Sorter[int] {
	s := New(cmp.Compare[int],
		func(n int) ([]byte, error) { return []byte(strconv.Itoa(n)), nil },
		func(b []byte) (int, error) { return strconv.Atoi(string(b)) })
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		if s.Add(n) != nil {
			break
		}
	}
	return s
}

func checkSorts(t *testing.T, count int) {
	t.Helper()
	next := 0
	err := shuffled(count).Drain(func(n int) error {
		if n != next {
			t.Fatalf("got %d in the place of %d", n, next)
		}
		next++
		return nil
	})
	if err != nil || next != count {
		t.Errorf("got %d of %d values, %v", next, count, err)
	}
}

func TestSorts(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for _, count := range []int{0, 1, InMemory, 2*InMemory + 7} {
		checkSorts(t, count)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWithoutATemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(os.DevNull, "folder"))
	checkSorts(t, InMemory)
	if err := shuffled(5 * InMemory).Drain(func(int) error { return nil }); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestVisitorEndsTheDrain(t *testing.T) {
	stop, calls := errors.New("stop"), 0
	if err := shuffled(2 * InMemory).Drain(func(int) error { calls++; return stop }); !errors.Is(err, stop) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
