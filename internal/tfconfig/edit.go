package tfconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Edit replaces the bytes from Start up to End of a file. Everything else stays as it was saved,
// which a round trip through hclwrite would not promise.
type Edit struct {
	File       string
	Start, End int
	Text       string
}

// Replace is the edit that puts text in place of a range.
func Replace(r hcl.Range, text string) Edit {
	return Edit{File: r.Filename, Start: r.Start.Byte, End: r.End.Byte, Text: text}
}

// Before is the edit that puts text just before a range.
func Before(r hcl.Range, text string) Edit {
	return Edit{File: r.Filename, Start: r.Start.Byte, End: r.Start.Byte, Text: text}
}

// After is the edit that puts text just after a range.
func After(r hcl.Range, text string) Edit {
	return Edit{File: r.Filename, Start: r.End.Byte, End: r.End.Byte, Text: text}
}

// Apply makes the edits, which must not overlap. Insertions at one place keep their order.
func Apply(source []byte, edits []Edit) ([]byte, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var result []byte
	done := 0
	for _, edit := range edits {
		if edit.Start < done {
			return nil, fmt.Errorf("%s:%d: two edits overlap", edit.File, 1+bytes.Count(source[:edit.Start], []byte("\n")))
		}
		result = append(append(result, source[done:edit.Start]...), edit.Text...)
		done = edit.End
	}
	return append(result, source[done:]...), nil
}

// Newline is the file's line ending.
func (f *File) Newline() string {
	if end := bytes.IndexByte(f.Source, '\n'); end > 0 && f.Source[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// Line is the number of the line that holds a byte.
func (f *File) Line(offset int) int { return 1 + bytes.Count(f.Source[:offset], []byte("\n")) }

// LineStart is the offset of the first byte of the line that holds a byte.
func (f *File) LineStart(offset int) int { return bytes.LastIndexByte(f.Source[:offset], '\n') + 1 }

// Indent is the white space at the start of the line that holds a byte.
func (f *File) Indent(offset int) string {
	line := f.Source[f.LineStart(offset):offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// StartsLine reports whether only white space comes before a byte on its line.
func (f *File) StartsLine(offset int) bool {
	return f.LineStart(offset)+len(f.Indent(offset)) == offset
}

// Layout formats new code, and gives each of its lines an indent and the file's line ending.
func (f *File) Layout(code, indent string) string {
	var laid strings.Builder
	for line := range strings.Lines(string(hclwrite.Format([]byte(code)))) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			laid.WriteString(indent + line)
		}
		laid.WriteString(f.Newline())
	}
	return laid.String()
}

// Append returns the edits that add code at the end of a block, opening it up if it is on one line.
func (f *File) Append(block *hclsyntax.Block, code string) []Edit {
	closing := block.CloseBraceRange.Start.Byte
	outer := f.Indent(block.TypeRange.Start.Byte)
	text := f.Layout(code, outer+"  ")
	if f.StartsLine(closing) {
		start := f.LineStart(closing)
		return []Edit{{File: f.Name, Start: start, End: start, Text: text}}
	}
	closer := Edit{File: f.Name, Start: len(bytes.TrimRight(f.Source[:closing], " \t")), End: closing, Text: f.Newline() + text + outer}
	if attributes := Attributes(block.Body); len(attributes) > 0 && attributes[0].SrcRange.Start.Line == block.OpenBraceRange.Start.Line {
		start := attributes[0].SrcRange.Start.Byte
		return []Edit{{File: f.Name, Start: len(bytes.TrimRight(f.Source[:start], " \t")), End: start, Text: f.Newline() + outer + "  "}, closer}
	}
	return []Edit{closer}
}

// Follow is the edit that adds top-level code after a top-level block and any comment on its last line.
func (f *File) Follow(block *hclsyntax.Block, code string) Edit {
	end := block.Range().End.Byte
	line, _, terminated := bytes.Cut(f.Source[end:], []byte("\n"))
	if !terminated || bytes.Count(line, []byte("/*")) > bytes.Count(line, []byte("*/")) {
		return f.AppendTopLevel(code)
	}
	end += len(line) + 1
	return Edit{File: f.Name, Start: end, End: end, Text: f.Newline() + f.Layout(code, "")}
}

// AppendTopLevel is the edit that adds code at the end of the file.
func (f *File) AppendTopLevel(code string) Edit {
	text := f.Newline() + f.Layout(code, "")
	if !bytes.HasSuffix(f.Source, []byte("\n")) {
		// Each such edit ends the line before it, and leaves the file without a final one, as it was.
		text = f.Newline() + strings.TrimSuffix(text, f.Newline())
	}
	return Edit{File: f.Name, Start: len(f.Source), End: len(f.Source), Text: text}
}
