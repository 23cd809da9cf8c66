package trail

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"

	"pawl/domain"
)

// Tip sums up one log's entries so far. Each is added with its place and its
// chain's hash, so a tip fixes the head of every chain, and the order among them too.
type Tip struct {
	Count uint64
	Sum   [sha256.Size]byte
}

// Next is the tip after one more entry.
func (t Tip) Next(position uint64, subject, hash string) Tip {
	return Tip{Count: t.Count + 1, Sum: sha256.Sum256(fmt.Appendf(t.Sum[:], "%d %s %s", position, subject, hash))}
}

// Digest stands for a history up to some point: so many events, so many packs of runs, and a hash of both.
type Digest string

// DigestOf is the digest of the history that ends at two tips.
func DigestOf(events, packs Tip) Digest {
	return Digest(fmt.Sprintf("%d-%d-%x", events.Count, packs.Count, sha256.Sum256(append(events.Sum[:], packs.Sum[:]...))))
}

var digestForm = regexp.MustCompile(`^(\d{1,18})-(\d{1,18})-[0-9a-f]{64}$`)

// Counts says how much history the digest stands for.
func (d Digest) Counts() (events, packs uint64, err error) {
	parts := digestForm.FindStringSubmatch(string(d))
	if parts == nil {
		return 0, 0, domain.BadField("digest", "must be one that pawl audit verify printed, or that a checkpoint holds")
	}
	events, _ = strconv.ParseUint(parts[1], 10, 64) // 18 digits always fit
	packs, _ = strconv.ParseUint(parts[2], 10, 64)
	return events, packs, nil
}

// Remains sums up what retention leaves of some packs of runs, which their own hashes no longer cover.
type Remains string

// With adds what is left of one more pack.
func (r Remains) With(pack []byte) Remains {
	return Remains(fmt.Sprintf("%x", sha256.Sum256(append([]byte(r), pack...))))
}
