// Dates and times of day, in the spellings that logs and their wrappers use.

package scan

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"
)

// Date is a calendar date and a time of day. Its year is 0 where the log omits it.
type Date struct {
	Year, Month, Day int
	Clock            time.Duration
}

// Valid does not know the length of each month.
func (d Date) Valid() bool {
	return 1 <= d.Month && d.Month <= 12 && 1 <= d.Day && d.Day <= 31 && (d.Year == 0 || PlausibleYear(d.Year))
}

// PlausibleYear is false for a number that only stands where a year would.
func PlausibleYear(year int) bool { return 1970 <= year && year <= 2200 }

// In places the date in a zone. UTC, the usual one, needs only arithmetic: see BenchmarkDate.
func (d Date) In(zone *time.Location) time.Time {
	if zone != time.UTC {
		return time.Date(d.Year, time.Month(d.Month), d.Day, 0, 0, int(d.Clock/time.Second), int(d.Clock%time.Second), zone).UTC()
	}
	// Years start in March here, so that a leap day comes last.
	year, month := uint(d.Year), uint(d.Month)
	if month <= 2 {
		year, month = year-1, month+12
	}
	const daysBefore1970 = 719469
	days := int64(year*365+year/4-year/100+year/400+(153*(month-3)+2)/5) + int64(d.Day) - daysBefore1970
	return time.Unix(days*24*60*60+int64(d.Clock/time.Second), int64(d.Clock%time.Second)).UTC()
}

// CutClock reads hh:mm:ss and an optional fraction.
func CutClock(s []byte) (clock time.Duration, rest []byte, ok bool) {
	if len(s) < 8 || s[2] != ':' || s[5] != ':' ||
		!IsDigit(s[0]) || !IsDigit(s[1]) || !IsDigit(s[3]) || !IsDigit(s[4]) || !IsDigit(s[6]) || !IsDigit(s[7]) {
		return 0, s, false
	}
	hour, minute, second := TwoDigits(s), TwoDigits(s[3:]), TwoDigits(s[6:])
	fraction, rest := CutFraction(s[8:])
	return time.Duration((hour*60+minute)*60+second)*time.Second + fraction, rest, hour < 24 && minute < 60 && second <= 60
}

// cutISODate reads 2006-01-02 or 2006/01/02.
func cutISODate(s []byte) (d Date, rest []byte, ok bool) {
	if !Fits(s, "0000?00?00") || s[4] != s[7] || s[4] != '-' && s[4] != '/' {
		return d, s, false
	}
	d = Date{Year: TwoDigits(s)*100 + TwoDigits(s[2:]), Month: TwoDigits(s[5:]), Day: TwoDigits(s[8:])}
	return d, s[10:], d.Year != 0 && d.Valid()
}

// CutTimestamp reads RFC 3339 and its relatives: a space may stand for the T or
// before the offset, and without an offset the time is in zone.
func CutTimestamp(s []byte, zone *time.Location) (t time.Time, rest []byte, ok bool) {
	d, rest, ok := cutISODate(s)
	if !ok || len(rest) == 0 || rest[0] != 'T' && rest[0] != ' ' {
		return t, s, false
	}
	if d.Clock, rest, ok = CutClock(rest[1:]); !ok {
		return t, s, false
	}
	if offset, tail, ok := cutOffset(rest); ok {
		return d.In(time.UTC).Add(-offset), tail, true
	}
	return d.In(zone), rest, true
}

// Timestamps reads times that mostly share their minute with the one before. The zero value is ready.
type Timestamps struct {
	minute [len("2006-01-02T15:04:")]byte
	unix   int64 // of that minute's start
}

// Read is CutTimestamp in UTC. It returns the zero time for anything else.
func (ts *Timestamps) Read(s []byte) time.Time {
	const micro = "2006-01-02T15:04:05.000000Z" // as audit events have it
	if len(s) != len(micro) || s[19] != '.' || s[26] != 'Z' {
		t, _, _ := CutTimestamp(s, time.UTC)
		return t
	}
	seconds, fraction := binary.LittleEndian.Uint16(s[17:]), binary.LittleEndian.Uint64(s[18:])>>16
	digits, micros := leadingDigits(uint64(seconds) | fraction<<16)
	isPlain := digits == 8 && micros < 60e6
	if isPlain && ts.unix != 0 && [len(ts.minute)]byte(s) == ts.minute {
		return time.Unix(ts.unix+int64(micros/1e6), int64(micros%1e6*1e3)).UTC()
	}
	t, _, ok := CutTimestamp(s, time.UTC)
	if ok && isPlain {
		ts.minute, ts.unix = [len(ts.minute)]byte(s), t.Unix()-int64(micros/1e6)
	}
	return t
}

// NamesZone reports whether a timestamp, without what follows it, has an offset.
func NamesZone(timestamp []byte) bool {
	return bytes.ContainsAny(timestamp[min(len(timestamp), len(time.DateTime)):], "Z+-")
}

func cutOffset(s []byte) (offset time.Duration, rest []byte, ok bool) {
	if HasPrefix(s, "Z") {
		return 0, s[1:], true
	}
	s, _ = CutPrefix(s, " ")
	if !Fits(s, "?00") || s[0] != '+' && s[0] != '-' {
		return 0, nil, false
	}
	rest, _ = CutPrefix(s[3:], ":")
	if !Fits(rest, "00") {
		return 0, nil, false
	}
	offset = time.Duration(TwoDigits(s[1:])*60+TwoDigits(rest)) * time.Minute
	if s[0] == '-' {
		offset = -offset
	}
	return offset, rest[2:], true
}

// ParseTraceDate reads 02-Jan-2006 15:04:05.000.
func ParseTraceDate(s []byte) (d Date, ok bool) {
	if !Fits(s, "00-???-0000 ") {
		return d, false
	}
	month := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", string(s[3:6]))
	d = Date{Year: TwoDigits(s[7:])*100 + TwoDigits(s[9:]), Month: month/3 + 1, Day: TwoDigits(s)}
	d.Clock, _, ok = CutClock(s[12:])
	return d, ok && month%3 == 0 && d.Year != 0 && d.Valid()
}

// Between is end.Sub(start) for times of a log, at a fifth of the cost: they have no monotonic
// reading, and only those that are centuries apart need the check for overflow.
func Between(start, end time.Time) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	seconds := end.Unix() - start.Unix()
	if seconds < -century || seconds > century {
		return end.Sub(start)
	}
	return time.Duration(seconds)*time.Second + time.Duration(end.Nanosecond()-start.Nanosecond())
}
