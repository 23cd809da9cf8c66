// Package plaintext turns the bytes of a file into text, and offsets into lines.
package plaintext

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pawl/domain"
)

// Decode reads UTF-8, or UTF-16 with a byte-order mark, and drops the mark.
// Any other encoding is refused: a wrong guess would change the text unseen.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, refuse("the text is not UTF-8", Line(text, len(text)))
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, refuse("the text holds a NUL byte", Line(text, at))
	}
	return text, nil
}

func refuse(cause string, line int) error {
	return domain.Invalid.Errorf("invalid_encoding", "%s: save the file again with the encoding UTF-8", cause).OnLine(line)
}

// Line is the line, from 1, that holds the offset. Lines end in LF, CRLF or CR.
func Line(text []byte, offset int) int {
	count := func(end string) int { return bytes.Count(text[:offset], []byte(end)) }
	return 1 + count("\n") + count("\r") - count("\r\n")
}
