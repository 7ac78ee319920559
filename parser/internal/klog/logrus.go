// The two forms of logrus, with which k3s and kine log.

package klog

import "klogstitch.example/klogstitch/internal/scan"

var logrusLevels = map[string]string{
	"level=warning": LevelWarning, "level=warn": LevelWarning, "level=error": LevelError, "level=fatal": LevelFatal, "level=panic": LevelFatal,
	"INFO": LevelInfo, "WARN": LevelWarning, "ERRO": LevelError, "FATA": LevelFatal, "PANI": LevelFatal,
}

// CutLogrus returns the message with its escapes, or no level for a line of
// another form. logrus writes one to a file and one to a terminal:
//
//	time="2026-04-20T14:09:08Z" level=info msg="message"
//	INFO[0012] message
func CutLogrus(line []byte) (level string, message []byte) {
	if rest, ok := scan.CutPrefix(line, `time="`); ok {
		_, rest = scan.Cut(rest, '"')
		line = scan.TrimLeft(rest)
	}
	if scan.Fits(line, "????[") {
		_, message = scan.Cut(line, ' ')
		return logrusLevels[string(line[:len("INFO")])], message
	}
	if !scan.HasPrefix(line, "level=") {
		return "", nil
	}
	word, message := scan.Cut(line, ' ')
	if scan.HasPrefix(message, `msg="`) {
		message = message[len("msg="):]
		if end := scan.QuotedEnd(message); end > 0 {
			message = message[:end-1]
		}
		message = message[1:]
	}
	if level = logrusLevels[string(word)]; level == "" {
		level = LevelInfo
	}
	return level, message
}
