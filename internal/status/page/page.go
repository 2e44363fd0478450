// Package page shows a job in a browser: live from a server, or afterwards
// from one file. Both are the same page, which needs nothing from elsewhere.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/quern/quern/internal/status"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed text.js
	textScript string
	//go:embed charts.js
	chartsScript string
	//go:embed timeline.js
	timelineScript string
	//go:embed page.js
	pageScript string
)

// WriteHTML writes the page with report in it. With none, the page asks its
// server for one.
func WriteHTML(w io.Writer, report *status.Report) error {
	data, err := json.Marshal(report) // which escapes <, so the data cannot end its element
	if err != nil {
		return err
	}
	script := textScript + chartsScript + timelineScript + pageScript
	policy := fmt.Sprintf("default-src 'none'; connect-src 'self'; img-src data:; style-src %s; script-src %s", digest(style), digest(script))
	_, err = strings.NewReplacer(
		"{{format}}", status.Format, "{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{report}}", string(data),
	).WriteString(w, markup)
	return err
}

// WriteJSON writes the data behind the page.
func WriteJSON(w io.Writer, report *status.Report) error {
	out := json.NewEncoder(w)
	out.SetIndent("", " ")
	return out.Encode(report)
}

// IsReport reports whether r holds what WriteHTML or WriteJSON wrote.
func IsReport(r io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(r, 256))
	return bytes.Contains(head, []byte(`"`+status.Format+`"`))
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
