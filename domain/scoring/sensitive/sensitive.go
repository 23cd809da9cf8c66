// Package sensitive finds credentials and personal data by their shape.
package sensitive

import (
	"index/suffixarray"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pawl/domain/scoring/words"
)

// Kind says what was found, in words that fit a sentence and give nothing away.
type Kind string

// The kinds. All but Credential are personal data.
const (
	Credential Kind = "a credential"
	Email      Kind = "an e-mail address"
	Phone      Kind = "a phone number"
	Card       Kind = "a card number"
	Account    Kind = "a bank account number"
	Identity   Kind = "a social security number"
	Address    Kind = "a street address"
)

// Item is one sensitive thing in a text.
type Item struct {
	Kind Kind
	Text string
	Key  string // the same however the thing is spaced or punctuated
}

// A shape finds one kind of item: the pattern's group if it has one, or else its match.
type shape struct {
	kind    Kind
	cues    []string // in lower case; a line with none of them is not worth a search
	pattern *regexp.Regexp
	genuine func(text string) bool
}

var digits = strings.Split("0123456789", "")

var shapes = []shape{
	{Credential, []string{"private key"}, regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`), always},
	{Credential, []string{"akia", "asia"}, regexp.MustCompile(`\bA[KS]IA[0-9A-Z]{16}\b`), always},
	{Credential, []string{"sk-"}, regexp.MustCompile(`\bsk-[\w-]{16,}`), secret},
	{Credential, []string{"_live_", "_test_"}, regexp.MustCompile(`\b[sr]k_(?:live|test)_\w{16,}`), secret},
	{Credential, []string{"gh", "github_pat_", "hf_", "pawl_"}, regexp.MustCompile(`\b(?:gh[pousr]|github_pat|hf|pawl)_[\w-]{30,}`), secret},
	{Credential, []string{"xox", "glpat-", "aiza"}, regexp.MustCompile(`\b(?:xox[abeprs]-|glpat-|AIza)[\w-]{16,}`), secret},
	{Credential, []string{"eyj"}, regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`), always},
	{Credential, []string{"bearer "}, regexp.MustCompile(`(?i)\bbearer ([\w.~+/-]{16,})`), secret},
	{Credential, []string{"://"}, regexp.MustCompile(`://[^\s/:@]+:([^\s/@]{4,})@`), secret},
	{Credential, []string{"passw", "secret", "key", "token"}, regexp.MustCompile(
		`(?i)(?:password|passwd|secret|(?:api|access|secret)[ _-]?key|(?:api|access|auth)[ _-]?token)["'*]*(?: is:? | ?[:=])[ "'*\x60]*([^\s"'\x60]{7,})`), secret},
	{Email, []string{"@"}, regexp.MustCompile(`[\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`), always},
	{Card, digits, regexp.MustCompile(`(?:^|[^\w.#])([2-6]\d{3}(?:[ -]?\d{4}){3}|3\d{3}[ -]?\d{6}[ -]?\d{5})\b`), luhn},
	{Account, digits, regexp.MustCompile(`\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b`), iban},
	{Identity, digits, regexp.MustCompile(`(?:^|[^\w#-])(\d{3}-\d{2}-\d{4})(?:$|[^\w-])`), always},
	{Phone, digits, regexp.MustCompile(`(?:^|[^\w.#+-])(\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}|\(?0\d{1,4}\)?[ -]\d{3,4}[ -]?\d{3,4})\b`), dialable},
	{Address, digits, regexp.MustCompile(`\b(\d{1,5}[A-Za-z]? (?:(?:\p{Lu}\pL+|[NSEW]\.?|\d+(?:st|nd|rd|th)) ){1,3})(?:Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Boulevard|Blvd|Court|Terrace|Crescent|Close|Place|Way)\b`), always},
}

// Find returns the sensitive things in text.
func Find(text string) []Item { return find(text, func(Kind) bool { return true }) }

func find(text string, wanted func(Kind) bool) []Item {
	var items []Item
	for line := range strings.Lines(words.Plain(text)) {
		lower := strings.ToLower(line)
		for _, s := range shapes {
			if !wanted(s.kind) || !slices.ContainsFunc(s.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
				continue
			}
			for _, match := range s.pattern.FindAllStringSubmatch(line, -1) {
				if found := match[len(match)-1]; s.genuine(found) {
					items = append(items, Item{Kind: s.kind, Text: strings.TrimSpace(found), Key: key(s.kind, found)})
				}
			}
		}
	}
	return items
}

// Unsupplied returns the items that none of the texts holds, in any spacing or punctuation.
func Unsupplied(items []Item, texts ...string) []Item {
	if len(items) == 0 {
		return nil
	}
	var all []byte
	for _, text := range texts {
		all = append(append(all, squeeze(words.Plain(text))...), ' ')
	}
	index := suffixarray.New(all)
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return index.Lookup([]byte(item.Key), 1) != nil })
}

func key(kind Kind, text string) string {
	text = squeeze(text)
	if kind == Phone {
		return text[len(text)-9:] // what is left without the country or trunk prefix
	}
	return text
}

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func always(string) bool { return true }

var description = regexp.MustCompile(`^\d+[-+][\d-]*[a-z]+\W*$|(?i)xxxx|\*\*\*\*|\.\.\.\w|^[<{\[$]|^https?:`)

// secret tells a real secret from a placeholder, or from prose such as "8-character".
func secret(text string) bool {
	mixed := strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter)
	long := len(text) >= 32 && text != strings.ToLower(text) && text != strings.ToUpper(text)
	return (mixed || long) && !description.MatchString(text)
}

func dialable(text string) bool {
	n := len(squeeze(text))
	return n >= 10 && n <= 15
}

func luhn(text string) bool {
	number, sum := squeeze(text), 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}

func iban(text string) bool {
	number, remainder := squeeze(text), 0
	for _, r := range number[4:] + number[:4] {
		if r <= '9' {
			remainder = (remainder*10 + int(r-'0')) % 97
		} else {
			remainder = (remainder*100 + int(r-'a') + 10) % 97
		}
	}
	return remainder == 1
}

// Masked stands in for a credential.
const Masked = "[credential]"

var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$)`)

// Redact masks the credentials in a text.
func Redact(text string) string {
	if strings.Contains(text, "PRIVATE KEY") {
		text = privateKey.ReplaceAllString(text, Masked)
	}
	for _, item := range find(text, func(kind Kind) bool { return kind == Credential }) {
		if !strings.Contains(text, item.Text) { // typography hid it
			text = words.Plain(text)
		}
		text = strings.ReplaceAll(text, item.Text, Masked)
	}
	return text
}
