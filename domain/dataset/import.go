package dataset

import (
	"encoding/json"

	"pawl/domain"
	"pawl/domain/scoring"
)

// One CasesAdded holds at most this much, so that it fits a message and a page of events.
const (
	chunkCases = 1000
	chunkBytes = 512 << 10
)

// Import adds the cases that the dataset does not hold yet.
type Import struct {
	Cases   []Case
	Mode    scoring.Mode // empty to keep
	Share   *float64     // of the new cases to hold out; nil to keep
	Replace bool         // also remove the cases that are not among these
	Remove  []int        // or just these

	Digest func(kind, text string) string
	Seal   func(text []byte) domain.Sealed
	// Private, if set, has for each case the key that an erasure can destroy, to be used instead of Seal.
	Private []Sealer
}

// Sealer is a key.
type Sealer interface {
	Seal(text []byte) domain.Sealed
}

// newcomer is a case on its way in.
type newcomer struct {
	Entry
	text json.RawMessage
	rank string
	key  Sealer // nil unless it is private
}

// Decide implements domain.Command.
func (c Import) Decide(s *State, _ domain.Env) ([]event, error) {
	if len(c.Cases) == 0 {
		return nil, domain.Invalid.Errorf("no_cases", "the file holds no cases")
	}
	revised, err := Revise{Mode: c.Mode, Share: c.Share, Removed: c.Remove}.event(s)
	if err != nil {
		return nil, err
	}
	newcomers, absent, err := c.sift(s)
	if c.Replace {
		revised.Removed = absent
	}
	if err != nil || len(newcomers) == 0 && !revised.changes(s) {
		return nil, err
	}
	revised.Draw.assign(newcomers, s.Entries)

	events := []event{revised}
	for len(newcomers) > 0 {
		key := newcomers[0].key
		added, text, size := CasesAdded{Private: key != nil}, []json.RawMessage{}, 0
		for ; len(newcomers) > 0 && newcomers[0].key == key && len(text) < chunkCases && size < chunkBytes; newcomers = newcomers[1:] {
			added.Entries, text = append(added.Entries, newcomers[0].Entry), append(text, newcomers[0].text)
			size += len(newcomers[0].text)
		}
		plain, err := json.Marshal(text)
		if err != nil {
			return nil, err
		}
		if added.Private {
			added.Text = key.Seal(plain)
		} else {
			added.Text = c.Seal(plain)
		}
		events = append(events, added)
	}
	return events, nil
}

// sift returns the cases that are new, and the numbers of the held ones that the import lacks.
func (c Import) sift(s *State) (newcomers []newcomer, absent []int, err error) {
	offered := make(map[string]bool, len(s.Entries)+len(c.Cases))
	for _, entry := range s.Entries {
		if entry.Removed == 0 {
			offered[entry.Digest] = false
		}
	}
	for i, offer := range c.Cases {
		split := offer.Split
		offer.Split = "" // a case is the same case on either side
		text, err := json.Marshal(offer)
		if err != nil {
			return nil, nil, err
		}
		digest := c.Digest("case", string(text))
		if _, held := offered[digest]; !held {
			input := scoring.Fold(offer.Input)
			entry := Entry{Digest: digest, Input: c.Digest("input", input), Split: split}
			if offer.Run != "" {
				entry.Run = c.Digest("run", offer.Run)
			}
			next := newcomer{Entry: entry, text: text, rank: rank(input)}
			if c.Private != nil {
				next.key = c.Private[i]
			}
			newcomers = append(newcomers, next)
		}
		offered[digest] = true
	}
	for i, entry := range s.Entries {
		if entry.Removed == 0 && !offered[entry.Digest] {
			absent = append(absent, i+1)
		}
	}
	return newcomers, absent, nil
}
