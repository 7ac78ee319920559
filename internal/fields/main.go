// Command fields writes all that follows from the table of fields: both
// encoders, the decoder, Record.Clone, the index template and the tables of
// docs/fields.md. Run it with go generate ./internal/fields.
package main

//go:generate go run .

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path"
	"regexp"
	"strings"
	"text/template"
)

const root, manual = "../..", "docs/fields.md"

// outputs are each written from the template of the same name.
var outputs = []string{
	"internal/encode/encode_gen.go", "internal/encode/select_gen.go",
	"internal/ndjson/decode_gen.go", "parser/clone_gen.go", "conf/index-template.json", "conf/component-template.json",
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*"))

// Code fills the field's member into code of its kind.
func (f field) Code(code string) string { return strings.ReplaceAll(code, "$", "r."+f.Member) }

// IsText is true of text from the log, which most fields are.
func (f field) IsText() bool { return f.Kind.Decode == text.Decode }

// MsgpackKey is the field's name as a msgpack string of up to 31 bytes.
func (f field) MsgpackKey() string { return fmt.Sprintf(`"\x%x%s"`, 0xa0|len(f.Name), f.Name) }

func main() {
	files, err := generate()
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(path.Join(root, name), content, 0o644)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, name := range outputs {
		var out bytes.Buffer
		err = templates.ExecuteTemplate(&out, path.Base(name)+".tmpl", map[string][]field{"Record": recordFields, "Step": stepFields})
		files[name] = out.Bytes()
		if err == nil && path.Ext(name) == ".go" {
			files[name], err = format.Source(out.Bytes())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	page, err := os.ReadFile(path.Join(root, manual))
	files[manual] = manualTable.ReplaceAllFunc(page, fillManualTable)
	return files, err
}

var manualTable = regexp.MustCompile(`(?s)<!-- generated: (.*?) -->.*?<!-- end -->`)

func fillManualTable(old []byte) []byte {
	section := string(manualTable.FindSubmatch(old)[1])
	table := fmt.Appendf(nil, "<!-- generated: %s -->\n| Field | Type | Meaning |\n|---|---|---|\n", section)
	for _, f := range recordFields {
		if f.Section == section {
			table = fmt.Appendf(table, "| `%s` | %s | %s |\n", f.Name, f.Kind.Type, f.Meaning)
		}
	}
	return append(table, "<!-- end -->"...)
}
