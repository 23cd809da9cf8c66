package run

import (
	"bytes"
	"fmt"
)

// Strip returns a pack without its sealed text. It edits each line instead of
// encoding it again, so that every release leaves the same bytes, which are hashed.
func Strip(pack []byte) (stripped []byte, err error) {
	for len(pack) > 0 {
		record, size, err := Next(pack)
		if err != nil {
			return nil, err
		}
		line := pack[:size-record.Size]
		stripped = append(stripped, bytes.Replace(line, fmt.Appendf(nil, `,"size":%d`, record.Size), nil, 1)...)
		pack = pack[size:]
	}
	return stripped, nil
}
