// Package render writes a report for a terminal, a pull request or a program.
package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mitchellh/go-wordwrap"

	"github.com/azscale/azscale/internal/explain/finding"
)

// JSON writes the whole report. Its lists are never cut short, and never null.
func JSON(w io.Writer, report finding.Report) error {
	if err := json.MarshalWrite(w, report, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// Text writes the report for a terminal that is that many columns wide. Zero wraps nothing.
func Text(w io.Writer, report finding.Report, columns int) error {
	out := bufio.NewWriter(w)
	for _, headline := range headlines(report) {
		fmt.Fprintln(out, wrap("", headline, columns))
	}
	for _, section := range outline(report) {
		fmt.Fprintf(out, "\n%s\n", section.title)
		for _, entry := range section.entries {
			fmt.Fprintf(out, "\n%s\n", wrap("  ", entry.title, columns))
			width := 0
			for _, line := range entry.lines {
				width = max(width, utf8.RuneCountInString(printable(line.label)))
			}
			for _, line := range entry.lines {
				margin := "    "
				if line.label != "" {
					margin += fmt.Sprintf("%-*s  ", width, printable(line.label))
				}
				fmt.Fprintln(out, wrap(margin, line.text, columns))
			}
		}
	}
	return out.Flush()
}

// narrowest is the least room that text is wrapped into.
const narrowest = 40

// wrap puts text after a margin, and keeps its further lines clear of that margin.
func wrap(margin, text string, columns int) string {
	text, indent := printable(text), utf8.RuneCountInString(margin)
	if columns > 0 {
		text = wordwrap.WrapString(text, uint(max(columns-indent, narrowest)))
	}
	return margin + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", indent))
}

// Markdown writes the report for a pull request.
func Markdown(w io.Writer, report finding.Report) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "## azscale explain\n\n")
	for _, headline := range headlines(report) {
		fmt.Fprintf(out, "- **%s**\n", escape(headline))
	}
	for _, section := range outline(report) {
		fmt.Fprintf(out, "\n### %s\n", section.title)
		for _, entry := range section.entries {
			fmt.Fprintf(out, "\n**%s**\n", escape(entry.title))
			if len(entry.lines) > 0 {
				fmt.Fprintln(out)
			}
			for _, line := range entry.lines {
				if line.label == "" {
					fmt.Fprintf(out, "- %s\n", escape(line.text))
				} else {
					fmt.Fprintf(out, "- *%s* %s\n", escape(line.label), escape(line.text))
				}
			}
		}
	}
	return out.Flush()
}

// printable spells out the characters with which a name or a value could drive a terminal, or begin a line of its own.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// escape keeps text as text. A word that is not plain goes in a code span, the one place where a
// code host makes no link, mention or markup of it.
func escape(text string) string {
	words := strings.Split(printable(text), " ")
	for i, word := range words {
		core := strings.TrimRight(word, ".,:;")
		if strings.IndexFunc(core, special) < 0 && (i > 0 || !startsBlock(word)) {
			continue
		}
		fence, padding := "`", ""
		for strings.Contains(core, fence) {
			fence, padding = fence+"`", " "
		}
		words[i] = fence + padding + core + padding + fence + word[len(core):]
	}
	return strings.Join(words, " ")
}

func special(r rune) bool {
	return r < unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`'",-()`, r)
}

// startsBlock reports whether a line's first word would begin a list or a rule.
func startsBlock(word string) bool {
	return strings.HasPrefix(word, "-") || slices.Contains([]string{".", ")"}, strings.TrimLeft(word, "0123456789"))
}
