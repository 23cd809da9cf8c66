package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"pawl/domain"
)

// checkArchive refuses what excelize would not: it reads a damaged sheet as a
// shorter one, and copies a shared text into any number of cells.
func checkArchive(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errNotWorkbook
	}
	room := uint64(maxUnpacked)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return domain.TooLarge.Errorf("too_large", `the workbook unpacks to more than %d MB: save the sheet as "CSV UTF-8"`, maxUnpacked>>20)
		}
		room -= file.UncompressedSize64
	}
	texts := sharedTexts{uses: make(map[int]int64)}
	for _, file := range archive.File {
		part, err := file.Open()
		if err == nil {
			err = texts.scan(part)
		}
		if err != nil {
			return errNotWorkbook
		}
	}
	if texts.total() > maxUnpacked {
		return tooMany(0, maxUnpacked>>20, "MB of text")
	}
	return nil
}

// sharedTexts weighs the texts that a workbook stores once, and that cells refer to by number.
type sharedTexts struct {
	sizes []int64
	uses  map[int]int64
}

func (s *sharedTexts) total() (size int64) {
	for number, uses := range s.uses {
		if 0 <= number && number < len(s.sizes) {
			size += uses * s.sizes[number]
		}
	}
	return size
}

// scan reads a part to its end, where its checksum is verified. Only a part with data need be XML.
func (s *sharedTexts) scan(part io.Reader) error {
	decoder := xml.NewDecoder(part)
	for number, hasData := 0, false; ; {
		token, err := decoder.Token()
		element, _ := token.(xml.StartElement)
		switch start := decoder.InputOffset(); element.Name.Local {
		case "sheetData", "sst":
			hasData = true
		case "si":
			if number == len(s.sizes) {
				s.sizes = append(s.sizes, 0)
			}
			err = decoder.Skip()
			s.sizes[number] = max(s.sizes[number], decoder.InputOffset()-start)
			number++
		case "c":
			err = s.use(decoder, element)
		}
		if err != nil {
			if errors.Is(err, io.EOF) || !hasData {
				_, err = io.Copy(io.Discard, part)
			}
			return err
		}
	}
}

func (s *sharedTexts) use(decoder *xml.Decoder, element xml.StartElement) error {
	var cell struct {
		Type  string `xml:"t,attr"`
		Value string `xml:"v"`
	}
	err := decoder.DecodeElement(&cell, &element)
	if cell.Type == "s" {
		number, _ := strconv.Atoi(strings.TrimSpace(cell.Value)) // as excelize reads it
		s.uses[number]++
	}
	return err
}
