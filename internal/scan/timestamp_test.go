package scan

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestDateAgreesWithTime(t *testing.T) {
	for want := time.Unix(0, 5).UTC(); want.Year() <= 2200; want = want.Add(23*time.Hour + time.Second) {
		d := Date{want.Year(), int(want.Month()), want.Day(), want.Sub(want.Truncate(24 * time.Hour))}
		if got := d.In(time.UTC); !got.Equal(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func BenchmarkDate(b *testing.B) {
	d := Date{2026, 4, 20, 14 * time.Hour}
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			d.In(time.UTC)
		}
	})
	b.Run("time.Date", func(b *testing.B) {
		for b.Loop() {
			_ = time.Date(d.Year, time.Month(d.Month), d.Day, 0, 0, int(d.Clock/time.Second), int(d.Clock%time.Second), time.UTC)
		}
	})
}

func BenchmarkDuration(b *testing.B) {
	text := []byte("691.503907ms")
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			ParseDuration(text)
		}
	})
	b.Run("time.ParseDuration", func(b *testing.B) {
		for b.Loop() {
			_, _ = time.ParseDuration(string(text))
		}
	})
}

func TestCutFraction(t *testing.T) {
	const digits = "9081726354091"
	for n := 1; n <= len(digits); n++ {
		for _, after := range []string{"", "Z", " and more text", ":\xff\xff\xff\xff\xff\xff\xff"} {
			want, _ := time.ParseDuration("0." + digits[:min(n, 9)] + "s")
			if got, rest := CutFraction([]byte("." + digits[:n] + after)); got != want || string(rest) != after {
				t.Errorf(".%s%s gave %v and %q", digits[:n], after, got, rest)
			}
		}
	}
}

func TestTimestampsAndBetweenAgreeWithTheLongWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var ts Timestamps
	var before time.Time
	at := time.Date(1969, 12, 31, 23, 59, 0, 0, time.UTC)
	for range 100_000 {
		at = at.Add(time.Duration(random.IntN(10e6)) * time.Microsecond)
		text := at.AppendFormat(nil, "2006-01-02T15:04:05.000000Z")
		if random.IntN(3) == 0 {
			text[random.IntN(len(text))] = "012569 :.,Z+-T\x00"[random.IntN(15)]
		}
		want, _, _ := CutTimestamp(text, time.UTC)
		if got := ts.Read(text); got != want {
			t.Fatalf("%q is %v, want %v", text, got, want)
		}
		if got := Between(before, want); got != want.Sub(before) {
			t.Fatalf("from %v to %v is %v", before, want, got)
		}
		before = want
	}
}
